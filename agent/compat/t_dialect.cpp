#include "compat/t_dialect.hpp"

#include "compat/compat_request.hpp"
#include "compat/flat_header.hpp"
#include "compat/replies.hpp"
#include "compat/t_files.hpp"
#include "methods/update.hpp"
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

bool serves(const CompatRequest& request, const std::string& method) {
  return std::ranges::binary_search(request.server().methods, method);
}

std::vector<std::string> capabilities(const CompatRequest& request) {
  std::vector<std::string> names;
  if (serves(request, "fs.stat")) names.emplace_back("file");
  for (const std::string& method : request.server().methods) {
    if (!method.starts_with(own_prefix) || request.is_stream(method)) continue;
    names.push_back(method.substr(own_prefix.size()));
  }
  return names;
}

asio::awaitable<VersionReport> ask_version(CompatRequest& request, json::object given) {
  json::object report = co_await request.call("version", std::move(given));
  co_return from_result<VersionReport>(std::move(report));
}

asio::awaitable<void> answer_version(CompatRequest& request) {
  const VersionReport report = co_await ask_version(request, request.take_params());
  request.reply(params("hash", report.build_fingerprint.value_or(report.version)), "version");
}

asio::awaitable<void> answer_ping(CompatRequest& request) {
  co_await request.call("ping", request.take_params());
  request.reply(json::object(), "pong");
}

asio::awaitable<void> call_own_method(CompatRequest& request) {
  const std::string method = std::string(own_prefix) + request.method();
  if (!serves(request, method) || request.is_stream(method)) {
    // Hosts look for these very words.
    throw Error(Errc::unsupported, "unknown type: " + excerpt(request.method()));
  }
  if (request.trailer_bytes() > 0) {
    throw Error(Errc::unsupported, fmt::format("`{}` cannot be given a payload", method));
  }
  const json::object result = co_await request.call(method, request.take_params());
  request.reply(result);
}

}  // namespace

void TDialect::decode(std::string_view frame, std::size_t max_weight, Request& request) {
  const FlatHeader header(parser_, frame, max_weight, request);
  request.id = header.id();
  const auto kind = header.text("t");
  if (!kind || !header.has("v")) {
    throw Error(Errc::malformed, "each message of this connection needs `v`, and `t` as a string");
  }
  if (header.count("v") != limits::protocol_version) {
    throw Error(Errc::unsupported_version, "version mismatch: `v` must be 1");
  }
  request.method = *kind;

  if (has_payload(header, *kind) && header.has("size")) {
    const auto size = header.count("size");
    if (!size) throw Error(Errc::malformed, "`size` must be an integer, 0 or more");
    request.trailer_bytes = *size;
  }
  if (!request.payload) return;
  for (const char* name : {"v", "t", "id"}) request.payload->get_object().erase(name);
}

std::string TDialect::encode_reply(const json::value& id, std::string_view kind,
                                   const json::object& fields) const {
  return t_reply(kind.empty() ? "ok" : kind, id, [&](JsonWriter& writer) {
    for (const auto& field : fields) {
      const std::string_view name = field.key();
      if (name != "v" && name != "t" && name != "id") writer.key(name).value(field.value(), 1);
    }
  });
}

std::string TDialect::encode_error(const json::value& id, const Error& error) const {
  const json::value fields = error_to_json(error);
  return t_reply("err", id, [&](JsonWriter& writer) {
    writer.key("msg").value(fields.at("message"), 1);
    writer.key("code").value(fields.at("code"), 1);
  });
}

asio::awaitable<void> TDialect::serve(CompatRequest& request) {
  if (!request.is_authenticated()) {
    throw Error(Errc::unauthenticated, "this listener needs a key, which `t` cannot give");
  }
  try {
    co_await route(request);
  } catch (const Error& error) {
    if (error.errc() != Errc::unknown_method) throw;
    throw Error(Errc::unsupported,
                fmt::format("`{}` is switched off: {}", request.method(), error.message()));
  }
}

asio::awaitable<void> TDialect::route(CompatRequest& request) {
  const std::string& kind = request.method();
  if (kind == "hello") return hello(request);
  if (kind == "ping") return answer_ping(request);
  if (kind == "version") return answer_version(request);
  if (kind == "update") return update(request);
  if (kind == "file_get") return get_file(request);
  if (kind == "file_put") return put_file(request);
  if (kind == "file_list") return list_files(request);
  if (kind == "file_mkdir") return make_folder(request);
  if (kind == "file_delete") return delete_file(request);
  if (kind == "file_rename") return rename_file(request);
  return call_own_method(request);
}

asio::awaitable<void> TDialect::hello(CompatRequest& request) {
  bin_hash_.reset();
  const json::value* offered = request.params().if_contains("bin_hash");
  if (offered != nullptr && offered->is_string()) bin_hash_ = Sha256::parse(offered->get_string());

  json::object greeting = params("name", request.server().name, "caps", capabilities(request));
  if (bin_hash_ && serves(request, "update")) {
    const VersionReport report = co_await ask_version(request, json::object());
    // Where its own is unknown, the host would update it again and again.
    if (report.build_fingerprint && report.build_fingerprint != bin_hash_) {
      greeting["need_update"] = true;
    }
  }
  request.reply(greeting, "hello");
}

asio::awaitable<void> TDialect::update(CompatRequest& request) const {
  if (!bin_hash_ && serves(request, "update")) {
    throw Error(Errc::invalid_params, "`update` needs a SHA-256 as the `bin_hash` of `hello`");
  }
  const auto given = from_params<TUpdate>(request.take_params());
  const methods::UpdateParams binary{given.size, bin_hash_.value_or("")};
  return upload_and_confirm(request, "update", to_json(binary).get_object());
}

}  // namespace bellhop::agent::compat
