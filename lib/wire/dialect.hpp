#pragma once

#include "wire/message.hpp"

#include <string>
#include <string_view>

namespace bellhop::wire {

/// One way to spell messages.
class Dialect {
 public:
  Dialect() = default;
  Dialect(const Dialect&) = delete;
  Dialect& operator=(const Dialect&) = delete;
  virtual ~Dialect() = default;

  /// Reads one frame into a fresh `message`, leaving out a payload that outweighs `max_weight`.
  ///
  /// Throws `malformed` or `unsupported_version`; `message` then holds the id, if there was one.
  virtual void decode(std::string_view frame, std::size_t max_weight, Message& message) = 0;

  /// Frees what `decode` built. Neither that payload nor a copy of it may be used again.
  virtual void release_payload() = 0;

  /// Appends a message, with its framing, to `out`. `payload` may be null.
  ///
  /// Throws `too_large`, or `invalid_params` for a payload that JSON cannot carry. Either way `out`
  /// is left as it was.
  virtual void encode(const Envelope& envelope, const json::value* payload, std::string& out) = 0;
};

}  // namespace bellhop::wire
