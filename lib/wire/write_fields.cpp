#include "support/json_writer.hpp"

#include <bellhop/detail/params.hpp>
#include <bellhop/error.hpp>

#include <boost/json/monotonic_resource.hpp>

#include <array>

namespace bellhop::detail {

void write_text_field(JsonWriter& writer, std::string_view name, std::string_view text) {
  writer.payload_key(name).string(text);
}

void write_other_field(JsonWriter& writer, std::string_view name, ValueRef value) {
  std::array<unsigned char, 1024> first_block;  // NOLINT(*-member-init): raw memory for the arena.
  json::monotonic_resource arena(first_block.data(), first_block.size());
  writer.payload_key(name).value(value.encode({&arena}), 2);  // Inside the envelope and payload.
}

void FieldsRef::write(JsonWriter& writer) const {
  writer.raw("{");
  write_fields_(object_, writer);
  writer.raw("}");
}

bool try_write(FieldsRef fields, Buffer& text) try {
  JsonWriter writer(text);
  fields.write(writer);
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace bellhop::detail
