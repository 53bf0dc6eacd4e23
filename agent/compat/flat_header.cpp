#include "compat/flat_header.hpp"

#include <bellhop/error.hpp>
#include <bellhop/limits.hpp>

#include <algorithm>
#include <array>

namespace bellhop::agent::compat {
namespace {

constexpr auto header_names =
    std::to_array<std::string_view>({"op", "t", "v", "id", "size", "len", "bytes", "type"});

/// No name or id is longer, and a message that is too heavy to build must not live on in one.
constexpr std::size_t max_text = 256;

}  // namespace

FlatHeader::FlatHeader(MessageParser& parser, std::string_view frame, std::size_t max_weight,
                       ParsedJson& message) {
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

json::value FlatHeader::id() const {
  if (!is_given("id")) return nullptr;
  if (const auto number = count("id"); number && *number <= limits::max_integer) return *number;
  if (const auto name = text("id");
      name && !name->empty() && name->size() <= limits::max_id_bytes) {
    return json::string(*name);
  }
  throw Error(Errc::malformed,
              "`id` must be a string of 1 to 64 bytes or an integer from 0 to 2^53-1");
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

FieldSink::ObjectUse FlatHeader::object() {
  other_value();
  return ObjectUse::skip;
}

}  // namespace bellhop::agent::compat
