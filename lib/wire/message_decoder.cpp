#include "wire/message_decoder.hpp"

#include "support/json_size.hpp"
#include "wire/envelope_fields.hpp"
#include "wire/fast_envelope.hpp"
#include "wire/frame.hpp"

#include <bellhop/detail/flat_json.hpp>

#include <boost/json/monotonic_resource.hpp>

#include <array>

namespace bellhop::wire {
namespace {

/// If the fast path fails, the frame is parsed twice, and a long frame has little to gain from it.
constexpr std::size_t max_fast_envelope_bytes = 1024;
static_assert(max_fast_envelope_bytes <= FrameReader::min_buffer_bytes / 2);  // For `flat_payload`.

/// A flat payload stays text, and is read straight into its struct later.
bool keep_if_flat(std::string_view payload, std::size_t max_weight, Message& message) {
  std::size_t weight = weight_of_value;
  detail::FlatReader reader(payload);
  for (detail::FlatField field; reader.next(field);) {
    weight += 2 * weight_of_value + field.name.size() + field.text.size();
  }
  if (!reader.is_flat() || weight > max_weight) return false;
  message.flat_payload = payload;
  message.weight = weight;
  return true;
}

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
    if (payload && (keep_if_flat(*payload, max_weight, message) ||
                    parser_.try_parse_payload(*payload, max_weight, message))) {
      return;
    }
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
