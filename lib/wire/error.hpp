#pragma once

#include <bellhop/error.hpp>
#include <bellhop/namespaces.hpp>

#include <boost/json/value.hpp>

namespace bellhop::wire {

/// Whether a server may end one call with this code.
constexpr bool ends_one_call(Errc code) {
  return code >= Errc::invalid_params && code <= Errc::other;
}

/// Room for a path of PATH_MAX bytes and the reason after it.
inline constexpr std::size_t max_message_bytes = 8192;

/// The `error` of a response. It always fits a frame, whatever the error holds.
json::value encode_error(const Error& error, std::size_t message_bytes = max_message_bytes);

/// Throws `malformed` if it has no code.
Error decode_error(const json::object& object);

/// `decode_error` leaves this out, or a handler that passes on the error of another server would
/// declare its own call safe to repeat.
bool asks_for_retry(const json::object& object);

}  // namespace bellhop::wire
