#include "library/sandbox/vmm/firecracker_api.hpp"

#include "library/sandbox/state/sandboxes.hpp"
#include "os/posix.hpp"
#include "support/encoding.hpp"

#include <bellhop/codec.hpp>

#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

namespace bellhop::sandbox {
namespace {

using namespace std::chrono_literals;
namespace beast = boost::beast;
namespace http = beast::http;

constexpr Duration api_start_timeout = 1min;

/// Long enough to write all of a large guest's memory to a disk.
constexpr Duration api_request_timeout = 5min;

constexpr std::size_t max_api_response_bytes = 64 << 10;
constexpr const char* card_id = "eth0";

json::object drive(const char* name, bool is_read_only) {
  return {{"drive_id", name},
          {"path_on_host", name},
          {"is_root_device", false},
          {"is_read_only", is_read_only}};
}

/// The requests that set a machine up, in order. The guest names its drives in that order too.
std::vector<std::pair<std::string, json::object>> boot_requests(const BootSettings& settings) {
  // Only a reboot ends Firecracker, and it has no more of a keyboard than the key for that.
  const std::string words =
      "reboot=k i8042.noaux i8042.nomux i8042.dumbkbd " + settings.kernel_words;
  std::vector<std::pair<std::string, json::object>> requests;
  const auto add = [&](std::string target, json::object body) {
    requests.emplace_back(std::move(target), std::move(body));
  };
  add("/machine-config", {{"vcpu_count", settings.cpus}, {"mem_size_mib", settings.memory_mib}});
  add("/boot-source", {{"kernel_image_path", layout::kernel},
                       {"initrd_path", layout::initramfs},
                       {"boot_args", words}});
  add(fmt::format("/drives/{}", layout::image), drive(layout::image, !settings.is_for_set_up));
  if (!settings.is_for_set_up) {
    add(fmt::format("/drives/{}", layout::disk), drive(layout::disk, false));
  }
  add("/vsock", {{"guest_cid", 3}, {"uds_path", layout::vsock_socket}});
  if (settings.tap) {
    add(fmt::format("/network-interfaces/{}", card_id),
        {{"iface_id", card_id}, {"host_dev_name", *settings.tap}});
  }
  add("/actions", params("action_type", "InstanceStart"));
  return requests;
}

json::object load_request(const std::optional<std::string>& tap) {
  json::object body = {
      {"snapshot_path", layout::loaded_snapshot.state},
      {"mem_backend", {{"backend_type", "File"}, {"backend_path", layout::loaded_snapshot.memory}}},
      {"resume_vm", true}};
  if (tap) {
    body["network_overrides"].emplace_array().emplace_back(
        json::object{{"iface_id", card_id}, {"host_dev_name", *tap}});
  }
  return body;
}

/// Links a socket that Firecracker has made, if it has, into the sandbox's own directory. A VMM
/// that was broken into could later put a symlink in its place, and so send the host's calls
/// elsewhere.
void link_socket(const Path& directory, const char* name) {
  const Path link = directory / name;
  if (::link((directory / layout::vm / name).c_str(), link.c_str()) < 0) {
    if (errno == ENOENT || errno == EEXIST) return;
    throw_errno("create", link.native());
  }
  std::error_code ignored;
  if (is_socket(symlink_status(link, ignored))) return;
  remove_tree(link);
  throw Error(Errc::io, fmt::format("Firecracker's {} is not a socket", name));
}

/// A text in an object, or an empty one.
std::string text_in(const json::value& value, std::string_view name) {
  const json::value* field = value.is_object() ? value.get_object().if_contains(name) : nullptr;
  return field != nullptr && field->is_string() ? excerpt(field->get_string(), 2000) : "";
}

}  // namespace

asio::awaitable<FirecrackerApi> FirecrackerApi::connect(Path directory) {
  const asio::any_io_executor executor = co_await asio::this_coro::executor;
  const Time limit = Clock::now() + api_start_timeout;
  while (Clock::now() < limit) {
    link_socket(directory, layout::api_socket);
    if (auto socket = try_connect(executor, directory / layout::api_socket)) {
      co_return FirecrackerApi(directory, std::move(*socket));
    }
    if (why_stopped(directory)) break;
    co_await sleep_for(1ms);
  }
  throw Error(Errc::unreachable,
              "Firecracker did not open its socket" + console_excerpt(directory));
}

asio::awaitable<std::string> FirecrackerApi::version() {
  const json::value answer = co_await request("GET", "/version", "");
  co_return text_in(answer, "firecracker_version");
}

asio::awaitable<void> FirecrackerApi::boot(BootSettings settings) {
  const auto requests = boot_requests(settings);
  for (const auto& each : requests) co_await put(each.first, each.second);
  link_socket(directory_, layout::vsock_socket);
}

asio::awaitable<void> FirecrackerApi::restore(std::optional<std::string> tap) {
  const json::object body = load_request(tap);
  co_await put("/snapshot/load", body);
  link_socket(directory_, layout::vsock_socket);
}

asio::awaitable<void> FirecrackerApi::pause_and_snapshot() {
  const json::object files = params("snapshot_path", layout::new_snapshot.state, "mem_file_path",
                                    layout::new_snapshot.memory);
  co_await request("PATCH", "/vm", R"({"state": "Paused"})");
  co_await put("/snapshot/create", files);
}

asio::awaitable<void> FirecrackerApi::resume() {
  co_await request("PATCH", "/vm", R"({"state": "Resumed"})");
}

asio::awaitable<json::value> FirecrackerApi::put(std::string target, const json::object& body) {
  return request("PUT", std::move(target), json::serialize(body));
}

asio::awaitable<json::value> FirecrackerApi::request(const char* method, std::string target,
                                                     std::string body) {
  http::request<http::string_body> message(http::string_to_verb(method), target, 11);
  message.set(http::field::host, "localhost");
  message.set(http::field::content_type, "application/json");
  message.body() = std::move(body);
  message.prepare_payload();

  const SocketTimeout timeout(socket_, api_request_timeout);
  beast::flat_buffer buffer(max_api_response_bytes);
  http::response_parser<http::string_body> parser;
  parser.body_limit(max_api_response_bytes);
  try {
    co_await http::async_write(socket_, message, asio::use_awaitable);
    co_await http::async_read(socket_, buffer, parser, asio::use_awaitable);
  } catch (const boost::system::system_error& error) {
    if (error.code() == asio::error::operation_aborted) throw;
    throw Error(Errc::disconnected, fmt::format("Firecracker did not answer {} {}: {}", method,
                                                target, error.code().message()));
  }

  boost::system::error_code no_json;  // Most answers have no body.
  json::value answer = json::parse(parser.get().body(), no_json);
  if (http::to_status_class(parser.get().result_int()) == http::status_class::successful) {
    co_return answer;
  }
  throw Error(Errc::io, fmt::format("Firecracker refused {} {}: {}", method, target,
                                    text_in(answer, "fault_message")));
}

}  // namespace bellhop::sandbox
