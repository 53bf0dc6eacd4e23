#include "transport/firecracker.hpp"

#include "support/encoding.hpp"

#include <bellhop/error.hpp>

#include <fmt/format.h>

namespace bellhop::transport::firecracker {

std::string connect_request(std::uint32_t port) { return fmt::format("CONNECT {}\n", port); }

std::optional<std::size_t> reply_length(std::string_view received) {
  constexpr std::string_view ok = "OK ";
  received = received.substr(0, max_reply_bytes);
  if (ok.starts_with(received.substr(0, ok.size()))) {
    const std::size_t newline = received.find('\n');
    if (newline != std::string_view::npos) return newline + 1;
    if (received.size() < max_reply_bytes) return std::nullopt;
  }
  throw Error(Errc::bad_reply, fmt::format("expected OK from a VMM's vsock socket, got \"{}\"",
                                           excerpt(received, 24)));
}

}  // namespace bellhop::transport::firecracker
