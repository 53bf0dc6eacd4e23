#include "support/json_size.hpp"

#include "support/encoding.hpp"
#include "support/json_writer.hpp"

#include <bellhop/error.hpp>
#include <bellhop/limits.hpp>

#include <fmt/format.h>

#include <cmath>

namespace bellhop {
namespace {

/// Adds `value` to `size`. Gives false if JSON cannot carry it.
bool measure(const json::value& value, std::size_t depth, JsonSize& size) {
  constexpr std::size_t max_double_bytes = 24;
  const auto add_text = [&](std::string_view text) {
    size.text += text.size() + escape_overhead(text) + 2;
    size.weight += text.size();
    return is_utf8(text);
  };

  size.text += 1;  // The comma, colon or bracket before it.
  size.weight += weight_of_value;
  if (value.is_structured() && depth >= limits::max_depth) return false;
  switch (value.kind()) {
    case json::kind::null: size.text += 4; return true;
    case json::kind::bool_: size.text += value.get_bool() ? 4 : 5; return true;
    case json::kind::int64: size.text += fmt::format_int(value.get_int64()).size(); return true;
    case json::kind::uint64: size.text += fmt::format_int(value.get_uint64()).size(); return true;
    case json::kind::double_:
      size.text += max_double_bytes;
      return std::isfinite(value.get_double());
    case json::kind::string: return add_text(value.get_string());
    case json::kind::array:
      size.text += 2;
      return std::ranges::all_of(value.get_array(), [&](const json::value& element) {
        return measure(element, depth + 1, size);
      });
    case json::kind::object:
      size.text += 2 + value.get_object().size();
      size.weight += weight_of_value * value.get_object().size();
      return std::ranges::all_of(value.get_object(), [&](const auto& field) {
        return add_text(field.key()) && measure(field.value(), depth + 1, size);
      });
  }
  return false;
}

}  // namespace

JsonSize measure_payload(const json::value& payload, std::size_t depth) {
  if (!payload.is_object()) {
    throw Error(Errc::invalid_params, "params and results must be JSON objects");
  }
  JsonSize size;
  if (!measure(payload, depth, size)) {
    Buffer discarded;
    JsonWriter(discarded).value(payload, depth);  // It throws, and names the field at fault.
  }
  return size;
}

}  // namespace bellhop
