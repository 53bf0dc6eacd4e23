#include "compat/t_dialect.hpp"

#include "compat/flat_header.hpp"
#include "compat/t_files.hpp"
#include "compat/t_reply.hpp"
#include "methods/update.hpp"
#include "rpc/server/foreign/exchange.hpp"
#include "support/encoding.hpp"
#include "support/sha256.hpp"

#include <bellhop/methods/status.hpp>

#include <fmt/format.h>

namespace bellhop::agent::compat {
namespace {

constexpr std::string_view own_prefix = "x.";

struct TUpdate {
  std::uint64_t size = 0;
};
BOOST_DESCRIBE_STRUCT(TUpdate, (), (size))

/// The host sends these payloads whether or not their messages are known.
bool has_payload(const FlatHeader& header, std::string_view kind) {
  return kind == "file_put" || kind == "update" ||
         (kind == "clipboard_set" && header.text("type") == "image");
}

bool serves(const rpc::Exchange& exchange, const std::string& method) {
  return std::ranges::binary_search(exchange.server().methods, method);
}

std::vector<std::string> capabilities(const rpc::Exchange& exchange) {
  std::vector<std::string> names;
  if (serves(exchange, "fs.stat")) names.emplace_back("file");
  for (const std::string& method : exchange.server().methods) {
    if (!method.starts_with(own_prefix) || exchange.is_stream(method)) continue;
    names.push_back(method.substr(own_prefix.size()));
  }
  return names;
}

asio::awaitable<VersionReport> ask_version(rpc::Exchange& exchange, json::object given) {
  json::object report = co_await exchange.call("version", std::move(given));
  co_return from_result<VersionReport>(std::move(report));
}

asio::awaitable<void> answer_version(rpc::Exchange& exchange) {
  const VersionReport report = co_await ask_version(exchange, exchange.take_params());
  exchange.reply(params("hash", report.build_fingerprint.value_or(report.version)), "version");
}

asio::awaitable<void> answer_ping(rpc::Exchange& exchange) {
  co_await exchange.call("ping", exchange.take_params());
  exchange.reply(json::object(), "pong");
}

asio::awaitable<void> call_own_method(rpc::Exchange& exchange) {
  const std::string method = std::string(own_prefix) + exchange.method();
  if (!serves(exchange, method) || exchange.is_stream(method)) {
    // Hosts look for these very words.
    throw Error(Errc::unsupported, "unknown type: " + excerpt(exchange.method()));
  }
  if (exchange.trailer_bytes() > 0) {
    throw Error(Errc::unsupported, fmt::format("`{}` cannot be given a payload", method));
  }
  json::object result = co_await exchange.call(method, exchange.take_params());
  exchange.reply(std::move(result));
}

}  // namespace

void TDialect::decode(std::string_view frame, std::size_t max_weight, wire::Message& message) {
  const FlatHeader header(parser_, frame, max_weight, message);
  message.id = header.id();
  const auto kind = header.text("t");
  if (!kind || !header.has("v")) {
    throw Error(Errc::malformed, "each message of this connection needs `v`, and `t` as a string");
  }
  if (header.count("v") != wire::protocol_version) {
    throw Error(Errc::unsupported_version, "version mismatch: `v` must be 1");
  }
  message.method = *kind;

  if (has_payload(header, *kind) && header.has("size")) {
    const auto size = header.count("size");
    if (!size) throw Error(Errc::malformed, "`size` must be an integer, 0 or more");
    message.trailer_bytes = *size;
  }
  if (!message.payload) return;
  for (const char* name : {"v", "t", "id"}) message.payload->get_object().erase(name);
}

void TDialect::encode(const wire::Envelope& envelope, const json::value* payload,
                      std::string& out) {
  if (!envelope.ok) {
    append_t_reply(out, "err", envelope.id, [&](wire::JsonWriter& writer) {
      writer.key("msg").value(payload->at("message"), 1);
      writer.key("code").value(payload->at("code"), 1);
    });
    return;
  }
  const std::string_view kind = envelope.method;
  append_t_reply(out, kind.empty() ? "ok" : kind, envelope.id, [&](wire::JsonWriter& writer) {
    for (const auto& field : payload->get_object()) {
      const std::string_view name = field.key();
      if (name != "v" && name != "t" && name != "id") writer.key(name).value(field.value(), 1);
    }
  });
}

asio::awaitable<void> TDialect::serve(rpc::Exchange& exchange) {
  if (!exchange.is_authenticated()) {
    throw Error(Errc::unauthenticated, "this listener needs a key, which `t` cannot give");
  }
  try {
    co_await route(exchange);
  } catch (const Error& error) {
    if (error.errc() != Errc::unknown_method) throw;
    throw Error(Errc::unsupported,
                fmt::format("`{}` is switched off: {}", exchange.method(), error.message()));
  }
}

asio::awaitable<void> TDialect::route(rpc::Exchange& exchange) {
  const std::string& kind = exchange.method();
  if (kind == "hello") return hello(exchange);
  if (kind == "ping") return answer_ping(exchange);
  if (kind == "version") return answer_version(exchange);
  if (kind == "update") return update(exchange);
  if (kind == "file_get") return get_file(exchange);
  if (kind == "file_put") return put_file(exchange);
  if (kind == "file_list") return list_files(exchange);
  if (kind == "file_mkdir") return make_folder(exchange);
  if (kind == "file_delete") return delete_file(exchange);
  if (kind == "file_rename") return rename_file(exchange);
  return call_own_method(exchange);
}

asio::awaitable<void> TDialect::hello(rpc::Exchange& exchange) {
  bin_hash_.reset();
  const json::value* offered = exchange.params().if_contains("bin_hash");
  if (offered != nullptr && offered->is_string()) bin_hash_ = Sha256::parse(offered->get_string());

  json::object greeting = params("name", exchange.server().name, "caps", capabilities(exchange));
  if (bin_hash_ && serves(exchange, "update")) {
    const VersionReport report = co_await ask_version(exchange, json::object());
    // Where its own is unknown, the host would update it again and again.
    if (report.build_fingerprint && report.build_fingerprint != bin_hash_) {
      greeting["need_update"] = true;
    }
  }
  exchange.reply(std::move(greeting), "hello");
}

asio::awaitable<void> TDialect::update(rpc::Exchange& exchange) const {
  if (!bin_hash_ && serves(exchange, "update")) {
    throw Error(Errc::invalid_params, "`update` needs a SHA-256 as the `bin_hash` of `hello`");
  }
  const auto given = from_params<TUpdate>(exchange.take_params());
  const methods::UpdateParams request{given.size, bin_hash_.value_or("")};
  return upload_and_confirm(exchange, "update", to_json(request).get_object());
}

}  // namespace bellhop::agent::compat
