#pragma once

#include "wire/message.hpp"

#include <bellhop/trace.hpp>

namespace bellhop::rpc {

/// Shows a client's messages to its `Trace`.
class MessageTracer {
 public:
  explicit MessageTracer(Trace trace) : trace_(std::move(trace)) {}

  void show_sent(const wire::Envelope& envelope, const wire::Payload& payload,
                 std::size_t body_bytes);

  /// Keeps a message that has arrived, since the size of its body comes only with the next frame.
  void hold(std::string_view frame) { held_ = frame; }
  void show_held(std::optional<std::size_t> body_bytes = std::nullopt);

 private:
  void show(const TracedMessage& message) const;

  Trace trace_;
  std::optional<std::string> held_;
};

}  // namespace bellhop::rpc
