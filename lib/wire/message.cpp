#include "wire/message.hpp"

#include "support/encoding.hpp"
#include "support/framing.hpp"
#include "wire/envelope_fields.hpp"

#include <bellhop/error.hpp>

#include <fmt/format.h>

namespace bellhop::wire {
namespace {

void write_payload(JsonWriter& writer, const Envelope& envelope, const Payload& payload) {
  const auto* tree = std::get_if<const json::value*>(&payload);
  if (tree != nullptr && *tree == nullptr) return;

  if (envelope.type == Type::request || envelope.type == Type::event) {
    writer.raw(R"(,"params":)");
  } else if (envelope.type == Type::response && !envelope.ok) {
    writer.raw(R"(,"error":)");
  } else {
    writer.raw(R"(,"result":)");
  }

  if (const auto* text = std::get_if<std::string_view>(&payload)) {
    writer.raw(*text);
  } else if (const auto* fields = std::get_if<detail::FieldsRef>(&payload)) {
    fields->write(writer);
  } else if ((*tree)->is_object()) {
    writer.value(**tree, 1);
  } else {
    throw Error(Errc::invalid_params, "params and results must be JSON objects");
  }
}

void write_id(JsonWriter& writer, const Envelope& envelope) {
  if (!envelope.id) {
    if (envelope.type == Type::response) writer.raw(R"(,"id":null)");
    return;
  }
  writer.raw(R"(,"id":)");
  if (const auto* number = std::get_if<std::uint64_t>(&*envelope.id)) {
    writer.number(*number);
  } else {
    writer.string(std::get<std::string>(*envelope.id));
  }
}

void write_metadata(JsonWriter& writer, const Metadata& metadata) {
  writer.raw(R"(,"metadata":{)");
  for (const auto& [name, value] : metadata) writer.key(name).string(value);
  writer.raw("}");
}

/// Writes the start of the message, up to its id. The common ones take a single append.
void write_type(JsonWriter& writer, Type type) {
  if (type == Type::request) {
    writer.raw(R"({"v":1,"type":"request")");
  } else if (type == Type::response) {
    writer.raw(R"({"v":1,"type":"response")");
  } else {
    writer.raw(R"({"v":1,"type":)");
    writer.string(name_of(type));
  }
}

void write_message(JsonWriter& writer, const Envelope& envelope, const Payload& payload) {
  const auto number = [&](std::string_view key, std::optional<std::uint64_t> value) {
    if (!value) return;
    writer.raw(key);
    writer.number(*value);
  };

  write_type(writer, envelope.type);
  write_id(writer, envelope);
  switch (envelope.type) {
    case Type::request:
    case Type::event:
      writer.raw(R"(,"method":)");
      writer.string(envelope.method);
      break;
    case Type::data:
      writer.raw(R"(,"channel":)");
      writer.string(envelope.channel);
      break;
    case Type::response:
      envelope.ok ? writer.raw(R"(,"ok":true)") : writer.raw(R"(,"ok":false)");
      break;
    case Type::credit: number(R"(,"bytes":)", envelope.credit); break;
    default: break;
  }
  number(R"(,"deadline_ms":)", envelope.deadline_ms);
  number(R"(,"window":)", envelope.window);
  number(R"(,"offset":)", envelope.offset);
  if (envelope.has_body) writer.raw(R"(,"body":true)");
  if (envelope.metadata) write_metadata(writer, *envelope.metadata);

  write_payload(writer, envelope, payload);
  writer.raw("}");
}

}  // namespace

std::string describe(const Id& id) {
  if (const auto* number = std::get_if<std::uint64_t>(&id)) return std::to_string(*number);
  return fmt::format("\"{}\"", std::get<std::string>(id));
}

void check_metadata(const Metadata& metadata) {
  std::size_t bytes = 0;
  bool is_text = true;
  for (const auto& [name, value] : metadata) {
    bytes += name.size() + value.size();
    is_text = is_text && is_utf8(name) && is_utf8(value);
  }
  if (is_text && metadata.size() <= limits::max_metadata_entries &&
      bytes <= limits::max_metadata_bytes) {
    return;
  }
  throw Error(Errc::invalid_params,
              fmt::format("metadata holds at most {} entries, and {} bytes of UTF-8",
                          limits::max_metadata_entries, limits::max_metadata_bytes))
      .with_field("metadata");
}

void encode_message(const Envelope& envelope, const Payload& payload, Buffer& out) {
  append_frame(out, [&](JsonWriter& writer) { write_message(writer, envelope, payload); });
}

}  // namespace bellhop::wire
