#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace bellhop {

/// Where to listen or dial.
///
///     unix:PATH, unix:///PATH or /PATH    a Unix socket
///     vsock:PORT                          listen on AF_VSOCK
///     vsock:CID:PORT                      dial AF_VSOCK
///     firecracker:PATH:PORT               dial through a VMM's Unix socket
class Address {
 public:
  enum class Kind : std::uint8_t { unix_socket, vsock, firecracker };

  /// The schemes of network addresses, which are recognised only to be refused with the reason.
  static constexpr auto refused_schemes =
      std::to_array<std::string_view>({"tcp", "tls", "ssh", "http", "https", "ws", "wss"});

  /// Throws `invalid_params` for text that is no address, and `unsupported` for a network one.
  Address(std::string_view text);
  Address(const std::string& text) : Address(std::string_view(text)) {}
  Address(const char* text) : Address(std::string_view(text)) {}

  /// `$XDG_RUNTIME_DIR/bellhop/agent.sock`, or `/run/bellhop/agent.sock` for root and where that
  /// variable is unset.
  static Address standard();

  Kind kind() const { return kind_; }
  const std::string& path() const { return path_; }
  std::optional<std::uint32_t> cid() const { return cid_; }
  std::uint32_t port() const { return port_; }

  std::string str() const;

 private:
  Kind kind_ = Kind::unix_socket;
  std::string path_;
  std::optional<std::uint32_t> cid_;
  std::uint32_t port_ = 0;
};

}  // namespace bellhop
