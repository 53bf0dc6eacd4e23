#include "support/encoding.hpp"
#include "support/json_writer.hpp"

#include <bellhop/codec.hpp>
#include <bellhop/error.hpp>
#include <bellhop/limits.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace bellhop::detail {
namespace {

bool outgrows_string(std::string_view bytes, const Encoding& how) {
  if (how.compact) return escape_overhead(bytes) > bytes.size() / 3;
  return bytes.size() > limits::max_frame_bytes / 6 &&
         bytes.size() + escape_overhead(bytes) > limits::max_frame_bytes;
}

std::string format_path(const JsonPath& path) {
  if (path.parent == nullptr) return "";
  const std::string outer = format_path(*path.parent);
  if (path.index) return fmt::format("{}[{}]", outer, *path.index);
  return fmt::format("{}{}{}", outer, outer.empty() ? "" : ".", excerpt(path.key));
}

std::string outermost_key(const JsonPath& path) {
  const JsonPath* outer = &path;
  while (outer->parent != nullptr && outer->parent->parent != nullptr) outer = outer->parent;
  return excerpt(outer->key);
}

}  // namespace

void JsonPath::reject(std::string_view complaint) const {
  if (mode == DecodeMode::params) {
    const auto subject =
        parent != nullptr ? fmt::format("param `{}`", format_path(*this)) : "`params`";
    throw Error(Errc::invalid_params, fmt::format("{} {}", subject, complaint))
        .with_field(outermost_key(*this));
  }
  const auto subject =
      parent != nullptr ? fmt::format("the result's `{}`", format_path(*this)) : "the result";
  throw Error(Errc::bad_reply, fmt::format("{} {}", subject, complaint))
      .with_delivery(Delivery::answered);
}

json::value encode_bytes(std::string_view bytes, const Encoding& how) {
  if (!outgrows_string(bytes, how) && is_utf8(bytes)) return json::string(bytes, how.storage);
  json::object object(how.storage);
  object.emplace("base64", to_base64(bytes));
  return object;
}

Bytes decode_bytes(const json::value& from, const JsonPath& path) {
  if (from.is_string()) return std::string_view(from.get_string());
  const json::object* object = from.if_object();
  const json::value* text =
      object != nullptr && object->size() == 1 ? object->if_contains("base64") : nullptr;
  if (text == nullptr || !text->is_string()) {
    path.reject(R"(must be a string or {"base64": "..."})");
  }
  auto bytes = from_base64(text->get_string());
  if (!bytes) path.reject("is not valid base64");
  return std::move(*bytes);
}

std::string_view decode_string(const json::value& from, const JsonPath& path) {
  if (!from.is_string()) path.reject("must be a string");
  return from.get_string();
}

std::int64_t decode_signed(const json::value& from, const JsonPath& path, std::int64_t maximum) {
  const std::int64_t minimum = -maximum - 1;
  if (from.is_int64() && from.get_int64() >= minimum && from.get_int64() <= maximum) {
    return from.get_int64();
  }
  if (from.is_uint64() && std::cmp_less_equal(from.get_uint64(), maximum)) {
    return static_cast<std::int64_t>(from.get_uint64());
  }
  path.reject(fmt::format("must be an integer from {} to {}", minimum, maximum));
}

std::uint64_t decode_unsigned(const json::value& from, const JsonPath& path,
                              std::uint64_t maximum) {
  if (from.is_uint64() && from.get_uint64() <= maximum) return from.get_uint64();
  if (from.is_int64() && from.get_int64() >= 0 && std::cmp_less_equal(from.get_int64(), maximum)) {
    return static_cast<std::uint64_t>(from.get_int64());
  }
  path.reject(fmt::format("must be an integer from 0 to {}", maximum));
}

const json::object& decode_object(const json::value& from, const JsonPath& path) {
  if (!from.is_object()) path.reject("must be an object");
  return from.get_object();
}

}  // namespace bellhop::detail
