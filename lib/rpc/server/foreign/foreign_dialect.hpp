#pragma once

#include "wire/dialect.hpp"

#include <boost/asio/awaitable.hpp>

#include <functional>
#include <memory>
#include <utility>

namespace bellhop::rpc {

class Exchange;

/// A dialect that differs from the native one in more than spelling, so that one of its requests
/// may take several calls to answer. An object serves one connection.
///
/// `decode` gives requests only, with their payloads on the heap. `encode` gets responses only,
/// whose `method` is the kind that was given to `Exchange::reply`.
class ForeignDialect : public wire::Dialect {
 public:
  void release_payload() final {}

  /// Whether it has to wait for the earlier requests of which this was true. One with a trailer
  /// does so regardless.
  virtual bool takes_turn(const wire::Message& request) const = 0;

  /// Answers one request. What it throws is the answer, and a fatal error also hangs up.
  virtual asio::awaitable<void> serve(Exchange& exchange) = 0;
};

/// Sees a connection's first message, if that is not native, and gives its dialect or null.
using DialectChooser = std::function<std::unique_ptr<ForeignDialect>(std::string_view frame)>;

}  // namespace bellhop::rpc
