#include "wire/envelope_fields.hpp"
#include "wire/json_writer.hpp"
#include "wire/native_dialect.hpp"

#include <bellhop/error.hpp>

namespace bellhop::wire {
namespace {

std::string_view payload_key(const Envelope& envelope) {
  if (envelope.type == Type::request || envelope.type == Type::event) return R"(,"params":)";
  return envelope.type == Type::response && !envelope.ok ? R"(,"error":)" : R"(,"result":)";
}

void write_id(JsonWriter& writer, const Envelope& envelope) {
  if (!envelope.id) {
    if (envelope.type == Type::response) writer.raw(R"(,"id":null)");
    return;
  }
  writer.raw(R"(,"id":)");
  writer.id(*envelope.id);
}

void write_message(JsonWriter& writer, const Envelope& envelope, const json::value* payload) {
  const auto number = [&](std::string_view key, std::optional<std::uint64_t> value) {
    if (!value) return;
    writer.raw(key);
    writer.number(*value);
  };

  writer.raw(R"({"v":1,"type":")");
  writer.raw(name_of(envelope.type));
  writer.raw("\"");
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
    case Type::response: writer.raw(envelope.ok ? R"(,"ok":true)" : R"(,"ok":false)"); break;
    case Type::credit: number(R"(,"bytes":)", envelope.credit); break;
    default: break;
  }
  number(R"(,"deadline_ms":)", envelope.deadline_ms);
  number(R"(,"window":)", envelope.window);
  number(R"(,"offset":)", envelope.offset);
  if (envelope.has_body) writer.raw(R"(,"body":true)");
  if (payload != nullptr) {
    if (!payload->is_object())
      throw Error(Errc::invalid_params, "params and results must be JSON objects");
    writer.raw(payload_key(envelope));
    writer.value(*payload, 1);
  } else if (!envelope.payload_text.empty()) {
    writer.raw(payload_key(envelope));
    writer.raw(envelope.payload_text);
  }
  writer.raw("}");
}

}  // namespace

void NativeDialect::encode(const Envelope& envelope, const json::value* payload, std::string& out) {
  append_message(out, [&](JsonWriter& writer) { write_message(writer, envelope, payload); });
}

}  // namespace bellhop::wire
