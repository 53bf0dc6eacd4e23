#include "support/json_writer.hpp"

#include "support/encoding.hpp"
#include "support/plain_text.hpp"

#include <bellhop/error.hpp>
#include <bellhop/limits.hpp>

#include <boost/json/serializer.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace bellhop {

std::size_t escape_overhead(std::string_view text) {
  constexpr std::string_view have_short_escapes = "\"\\\b\f\n\r\t";
  std::size_t bytes = 0;
  for (const char character : text) {
    if (is_plain(character)) continue;
    if (have_short_escapes.find(character) != std::string_view::npos) {
      bytes += 1;
    } else if (static_cast<unsigned char>(character) < ' ') {
      bytes += 5;
    }
  }
  return bytes;
}

std::size_t escape_overhead_in(const json::value& value) {
  if (const json::string* text = value.if_string()) return escape_overhead(*text);
  std::size_t bytes = 0;
  if (const json::array* items = value.if_array()) {
    for (const json::value& item : *items) bytes += escape_overhead_in(item);
  } else if (const json::object* fields = value.if_object()) {
    for (const auto& field : *fields) bytes += escape_overhead_in(field.value());
  }
  return bytes;
}

template <class Integer>
void JsonWriter::integer(Integer value) {
  const fmt::format_int digits(value);
  raw({digits.data(), digits.size()});
}

template <class Source>
void JsonWriter::serialize(Source source) {
  json::serializer serializer;
  serializer.reset(source);
  std::array<char, 4096> buffer;  // NOLINT(*-member-init): only what is written to it is read.
  while (!serializer.done()) {
    raw(serializer.read(buffer.data(), buffer.size()));
    // Escapes make a text up to six times as long, which is not worth the memory to find out.
    if (out_.size() <= max_size_) continue;
    throw Error(Errc::too_large,
                fmt::format("the message is over {} bytes, the most that a frame holds",
                            limits::max_frame_bytes));
  }
}

void JsonWriter::number(std::uint64_t value) { integer(value); }

void JsonWriter::string(std::string_view text) {
  if (is_plain(text)) {
    char* quoted = out_.extend(text.size() + 2);
    quoted[0] = quoted[text.size() + 1] = '"';
    text.copy(quoted + 1, text.size());
    return;
  }
  if (!is_utf8(text)) reject("holds text that is not UTF-8; give it as bellhop::Bytes");
  serialize(json::string_view(text));
}

JsonWriter& JsonWriter::key(std::string_view name) {
  if (!out_.view().ends_with('{')) raw(",");
  string(name);
  raw(":");
  return *this;
}

void JsonWriter::value(const json::value& value, std::size_t depth) {
  if (value.is_structured() && depth >= limits::max_depth) reject("is nested too deeply");
  switch (value.kind()) {
    case json::kind::null: raw("null"); break;
    case json::kind::bool_: raw(value.get_bool() ? "true" : "false"); break;
    case json::kind::int64: integer(value.get_int64()); break;
    case json::kind::uint64: integer(value.get_uint64()); break;
    case json::kind::string: string(value.get_string()); break;
    case json::kind::array: array(value.get_array(), depth + 1); break;
    case json::kind::object: object(value.get_object(), depth + 1); break;
    case json::kind::double_:
      if (!std::isfinite(value.get_double())) reject("holds a number that is not finite");
      serialize(&value);
      break;
  }
}

void JsonWriter::object(const json::object& object, std::size_t depth) {
  raw("{");
  for (const auto& entry : object) {
    (depth == 2 ? payload_key(entry.key()) : key(entry.key())).value(entry.value(), depth);
  }
  raw("}");
}

void JsonWriter::array(const json::array& array, std::size_t depth) {
  raw("[");
  for (const json::value& element : array) {
    if (&element != array.begin()) raw(",");
    value(element, depth);
  }
  raw("]");
}

void JsonWriter::reject(std::string_view complaint) const {
  const std::string field = excerpt(field_);
  const auto subject = field.empty() ? "the message" : fmt::format("`{}`", field);
  throw Error(Errc::invalid_params, fmt::format("{} {}", subject, complaint)).with_field(field);
}

}  // namespace bellhop
