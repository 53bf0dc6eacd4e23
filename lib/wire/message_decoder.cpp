#include "wire/message_decoder.hpp"

#include "wire/envelope_fields.hpp"
#include "wire/fast_envelope.hpp"

#include <boost/json/monotonic_resource.hpp>

#include <array>

namespace bellhop::wire {
namespace {

/// If the fast path fails, the frame is parsed twice, and a long frame has little to gain from it.
constexpr std::size_t max_fast_envelope_bytes = 1024;

}  // namespace

struct MessageDecoder::Arena {
  std::array<unsigned char, 2048> first_block{};
  std::optional<json::monotonic_resource> resource;

  /// Constructs it again in place, because `release` keeps doubling the size of the next block.
  json::monotonic_resource& renew() {
    return resource.emplace(first_block.data(), first_block.size());
  }
};

MessageDecoder::MessageDecoder(Role role)
    : role_(role),
      arena_(role == Role::server ? std::make_unique<Arena>() : nullptr),
      parser_(Layout::nested, arena_ ? &arena_->renew() : json::storage_ptr()) {}

MessageDecoder::~MessageDecoder() = default;

void MessageDecoder::release_payload() {
  if (arena_) arena_->renew();
}

void MessageDecoder::decode(std::string_view frame, std::size_t max_weight, Message& message) {
  if (frame.size() <= max_fast_envelope_bytes) {
    const auto payload = match_fast_envelope(frame, role_, message);
    if (payload && parser_.try_parse_payload(*payload, max_weight, message)) return;
    message = Message();
  }

  EnvelopeFields fields(role_, message);
  try {
    parser_.parse(frame, max_weight, fields, message);
  } catch (const Error&) {
    message.id.reset();  // Text that is not JSON has no id to trust.
    throw;
  }
  fields.validate();
  if (message.weight == 0) message.payload.emplace(json::object_kind);
}

}  // namespace bellhop::wire
