#pragma once

#include "support/message_parser.hpp"

#include <bellhop/error.hpp>

#include <boost/asio/awaitable.hpp>

#include <string>

namespace bellhop::agent::compat {

class CompatRequest;

/// A request in the `op` or the `t` envelope. Its payload is the params.
struct Request : ParsedJson {
  std::string method;
  json::value id;  ///< Null if it has none.
  /// The size of its *trailer*: raw bytes that follow its frame, with no length before them.
  std::uint64_t trailer_bytes = 0;
};

/// One of the envelopes that hosts of other agents use. It reads and writes that envelope's
/// messages, and translates each request into calls. An object serves one connection.
class Dialect {
 public:
  Dialect() = default;
  Dialect(const Dialect&) = delete;
  Dialect& operator=(const Dialect&) = delete;
  virtual ~Dialect() = default;

  /// Fills a new `request`, and leaves out params that weigh more than `max_weight`. Throws an
  /// error that ends the connection. `request` then holds the id, if there was one.
  virtual void decode(std::string_view frame, std::size_t max_weight, Request& request) = 0;

  /// Each gives a whole frame, or throws `too_large`. `kind` may be empty.
  virtual std::string encode_reply(const json::value& id, std::string_view kind,
                                   const json::object& fields) const = 0;
  virtual std::string encode_error(const json::value& id, const Error& error) const = 0;

  /// Whether it has to wait for the earlier requests of which this was true. A request with a
  /// trailer always does. One without an id must.
  virtual bool is_sequential(const Request& request) const = 0;

  /// Answers one request. An exception is sent as the answer.
  virtual asio::awaitable<void> serve(CompatRequest& request) = 0;
};

}  // namespace bellhop::agent::compat
