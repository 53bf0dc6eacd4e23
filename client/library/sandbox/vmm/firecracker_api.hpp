#pragma once

#include "library/sandbox/host/local_socket.hpp"
#include "library/sandbox/state/layout.hpp"
#include "library/sandbox/vmm/boot_settings.hpp"

#include <boost/json/value.hpp>

namespace bellhop::sandbox {

/// A connection to the HTTP API of one Firecracker. A refusal is `io`, with Firecracker's reason.
class FirecrackerApi {
 public:
  /// `directory` is the sandbox's. This waits while the VMM starts, unless the sandbox stops.
  static asio::awaitable<FirecrackerApi> connect(Path directory);

  asio::awaitable<std::string> version();

  /// Sets the machine up, and starts it.
  asio::awaitable<void> boot(BootSettings settings);

  /// Loads `layout::loaded_snapshot`, and runs it. A snapshot that has a network card needs a
  /// `tap`.
  asio::awaitable<void> restore(std::optional<std::string> tap);

  /// Pauses the VM, and writes `layout::new_snapshot`.
  asio::awaitable<void> pause_and_snapshot();

  asio::awaitable<void> resume();

 private:
  FirecrackerApi(Path directory, Socket socket)
      : directory_(std::move(directory)), socket_(std::move(socket)) {}

  asio::awaitable<json::value> request(const char* method, std::string target, std::string body);

  /// Serializes the body before any `co_await`, beside which g++ 12 cannot compile a braced list.
  asio::awaitable<json::value> put(std::string target, const json::object& body);

  Path directory_;
  Socket socket_;
};

}  // namespace bellhop::sandbox
