#include "compat/flat_header.hpp"

#include "wire/limits.hpp"

#include <bellhop/error.hpp>

#include <algorithm>
#include <array>

namespace bellhop::agent::compat {
namespace {

constexpr auto header_names =
    std::to_array<std::string_view>({"op", "t", "v", "id", "size", "len", "bytes", "type"});

/// No name or id is longer, and a message that is too heavy to build must not live on in one.
constexpr std::size_t max_text = 256;

}  // namespace

FlatHeader::FlatHeader(wire::MessageParser& parser, std::string_view frame, std::size_t max_weight,
                       wire::Message& message) {
  parser.parse(frame, max_weight, *this, message);
}

std::optional<std::string_view> FlatHeader::text(std::string_view name) const {
  const json::value* value = fields_.if_contains(name);
  if (value == nullptr || !value->is_string()) return std::nullopt;
  return value->get_string();
}

std::optional<std::uint64_t> FlatHeader::count(std::string_view name) const {
  const json::value* value = fields_.if_contains(name);
  if (value == nullptr || !value->is_uint64()) return std::nullopt;
  return value->get_uint64();
}

std::optional<wire::Id> FlatHeader::id() const {
  if (!is_given("id")) return std::nullopt;
  if (const auto number = count("id"); number && *number <= wire::max_integer) return *number;
  if (const auto name = text("id"); name && !name->empty() && name->size() <= wire::max_id_bytes) {
    return std::string(*name);
  }
  throw Error(Errc::malformed, "`id` must be " + std::string(wire::id_rule));
}

void FlatHeader::key(std::string_view name) {
  field_ = std::ranges::count(header_names, name) > 0 ? &(fields_[name] = nullptr) : nullptr;
}

void FlatHeader::string(std::string_view value) {
  if (field_ != nullptr) *field_ = value.substr(0, max_text);
}

void FlatHeader::number(std::uint64_t value) {
  if (field_ != nullptr) *field_ = value;
}

void FlatHeader::other_value() {
  if (field_ != nullptr) *field_ = false;
}

bool FlatHeader::object() {
  other_value();
  return false;
}

}  // namespace bellhop::agent::compat
