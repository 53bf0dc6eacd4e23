#include "wire/envelope_fields.hpp"
#include "wire/fast_envelope.hpp"
#include "wire/native_dialect.hpp"

#include <boost/json/monotonic_resource.hpp>

#include <array>

namespace bellhop::wire {
namespace {

/// A wrong guess at a message's spelling parses it twice, and a long one has little to gain.
constexpr std::size_t max_fast_envelope_bytes = 1024;

}  // namespace

struct NativeDialect::Arena {
  std::array<unsigned char, 2048> first_block{};
  std::optional<json::monotonic_resource> resource;

  /// Made anew, in the same place, because `release` keeps doubling the size of the next block.
  json::monotonic_resource& renew() {
    return resource.emplace(first_block.data(), first_block.size());
  }
};

NativeDialect::NativeDialect(Role role)
    : role_(role),
      arena_(role == Role::server ? std::make_unique<Arena>() : nullptr),
      parser_(Layout::nested, arena_ ? &arena_->renew() : json::storage_ptr()) {}

NativeDialect::~NativeDialect() = default;

void NativeDialect::release_payload() {
  if (arena_) arena_->renew();
}

void NativeDialect::decode(std::string_view frame, std::size_t max_weight, Message& message) {
  if (frame.size() <= max_fast_envelope_bytes) {
    const auto payload = match_fast_envelope(frame, role_, message);
    if (payload && parser_.try_parse_payload(*payload, max_weight, message)) return;
    message = Message();
  }
  EnvelopeFields fields(role_, message);
  parser_.parse(frame, max_weight, fields, message);
  fields.validate();
  if (message.weight == 0) message.payload.emplace(json::object_kind);
}

}  // namespace bellhop::wire
