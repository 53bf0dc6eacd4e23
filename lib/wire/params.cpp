#include "support/json_writer.hpp"

#include <bellhop/detail/params.hpp>
#include <bellhop/error.hpp>

namespace bellhop::detail {

void write_text_field(JsonWriter& writer, std::string_view name, std::string_view text) {
  writer.key(name).string(text);
}

void write_field(JsonWriter& writer, std::string_view name, const json::value& value) {
  writer.key(name).value(value, 2);  // Inside the envelope and the params.
}

std::string write_object(const void* object, void (*write_fields)(const void*, JsonWriter&)) {
  constexpr std::size_t usual_bytes = 100;
  std::string text;
  text.reserve(usual_bytes);
  text += '{';
  try {
    JsonWriter writer(text);
    write_fields(object, writer);
  } catch (const Error&) {
    return {};
  }
  text += '}';
  return text;
}

}  // namespace bellhop::detail
