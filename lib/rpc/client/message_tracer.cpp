#include "rpc/client/message_tracer.hpp"

#include <bellhop/limits.hpp>

#include <utility>

namespace bellhop::rpc {

void MessageTracer::show_sent(const wire::Envelope& envelope, const wire::Payload& payload,
                              std::size_t body_bytes) {
  Buffer frame;
  wire::encode_message(envelope, payload, frame);
  show({.is_sent = true,
        .text = frame.view().substr(limits::header_bytes),
        .body_bytes = envelope.has_body ? std::optional(body_bytes) : std::nullopt});
}

void MessageTracer::show_held(std::optional<std::size_t> body_bytes) {
  if (const auto text = std::exchange(held_, std::nullopt)) {
    show({.is_sent = false, .text = *text, .body_bytes = body_bytes});
  }
}

void MessageTracer::show(const TracedMessage& message) const {
  try {
    trace_(message);
  } catch (...) {  // NOLINT(*-empty-catch): no call is to blame, so none may fail.
  }
}

}  // namespace bellhop::rpc
