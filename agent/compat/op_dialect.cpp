#include "compat/op_dialect.hpp"

#include "compat/flat_header.hpp"
#include "compat/op_files.hpp"
#include "rpc/server/foreign/inner_call.hpp"
#include "support/encoding.hpp"
#include "wire/json_writer.hpp"

#include <fmt/format.h>

#include <map>

namespace bellhop::agent::compat {
namespace {

/// Small, since escapes can make each six times as long.
constexpr std::size_t output_piece_bytes = 16 << 10;

bool is_set(const json::object& params, std::string_view name) {
  const json::value* value = params.if_contains(name);
  return value != nullptr && *value == true;
}

bool is_given(const json::object& params, std::string_view name) {
  const json::value* value = params.if_contains(name);
  return value != nullptr && !value->is_null();
}

/// How many raw bytes follow an `fs.write`. None do if it holds them in `bytes`.
std::uint64_t payload_size(const FlatHeader& header) {
  const std::string_view field = header.is_given("size") ? "size" : "len";
  if (header.is_given("bytes") || !header.is_given(field)) return 0;
  if (const auto size = header.count(field)) return *size;
  throw Error(Errc::malformed, fmt::format("`{}` must be an integer, 0 or more", field));
}

/// Before the call, so that one that could not be answered has no effect.
void require_fit_for_op(const std::string& method, const json::object& params, bool is_stream) {
  const auto refuse_if = [&](bool applies, std::string_view need) {
    if (!applies) return;
    throw Error(Errc::unsupported,
                fmt::format("`{}` {}, which takes the native envelope", method, need));
  };
  refuse_if(is_stream && method != "exec.stream", "is a stream");
  refuse_if(is_stream && is_set(params, "stdin"), "with `stdin` reads a stream");
  refuse_if(method == "scan", "answers with a body");
  refuse_if(method == "fs.read" && is_set(params, "raw"), "with `raw` answers with a body");
}

void send_output(rpc::Exchange& exchange, const std::string& channel, const Bytes& bytes) {
  if (!bytes.empty()) exchange.reply(params("kind", channel, "data", bytes));
}

asio::awaitable<void> stream_command(rpc::Exchange& exchange) {
  rpc::InnerCall command(exchange, exchange.method(), exchange.take_params(), output_piece_bytes);
  std::map<std::string, std::string> unsent;  // For each channel, the start of a character.
  for (;;) {
    // In this order, only one of a connection's streams at a time adds to a full outbox.
    co_await command.until_readable();
    co_await exchange.follow_peer();
    const std::optional<Chunk> chunk = co_await command.read();
    if (!chunk) break;
    std::string& bytes = unsent[chunk->channel] += chunk->bytes;
    const std::size_t whole = bytes.size() - unfinished_character(bytes).size();
    send_output(exchange, chunk->channel, bytes.substr(0, whole));
    bytes = bytes.substr(whole);
  }
  for (const auto& [channel, bytes] : unsent) send_output(exchange, channel, bytes);

  json::object outcome = co_await command.result();
  outcome["kind"] = "exit";
  exchange.reply(std::move(outcome));
}

}  // namespace

void OpDialect::decode(std::string_view frame, std::size_t max_weight, wire::Message& message) {
  const FlatHeader header(parser_, frame, max_weight, message);
  message.id = header.id();
  const auto op = header.text("op");
  if (!op) throw Error(Errc::malformed, "each message of this connection needs `op`, a string");
  message.method = *op;
  if (*op == "fs.write") message.trailer_bytes = payload_size(header);
  if (!message.payload) return;
  for (const char* name : {"op", "id"}) message.payload->get_object().erase(name);
}

void OpDialect::encode(const wire::Envelope& envelope, const json::value* payload,
                       std::string& out) {
  wire::append_message(out, [&](wire::JsonWriter& writer) {
    writer.raw("{");
    if (envelope.id) writer.key("id").id(*envelope.id);
    if (!envelope.ok) {
      writer.key("error").value(*payload, 1);
    } else {
      for (const auto& field : payload->get_object()) {
        if (field.key() != "id" || !envelope.id) writer.key(field.key()).value(field.value(), 1);
      }
    }
    writer.raw("}");
  });
}

asio::awaitable<void> OpDialect::serve(rpc::Exchange& exchange) {
  const bool is_stream = exchange.is_stream(exchange.method());
  require_fit_for_op(exchange.method(), exchange.params(), is_stream);
  if (is_stream) co_return co_await stream_command(exchange);

  const std::string& method = exchange.method();
  const auto has = [&](std::string_view name) { return is_given(exchange.params(), name); };
  if (method == "fs.list" && !has("limit") && !has("after"))
    co_return co_await list_directory(exchange);
  if (method == "fs.read" && !has("len")) co_return co_await read_rest_of_file(exchange);
  if (method == "fs.write" && !has("bytes") && (has("size") || has("len")))
    co_return co_await write_payload(exchange);

  json::object result = co_await exchange.call(method, exchange.take_params());
  exchange.reply(std::move(result));
}

}  // namespace bellhop::agent::compat
