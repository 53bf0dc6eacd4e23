#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// The handshake on the Unix socket of Firecracker and Cloud Hypervisor. The host sends the line
/// `CONNECT <port>`, and the VMM replies `OK <number>`. All later bytes come from the guest's port.
namespace bellhop::transport::firecracker {

inline constexpr std::size_t max_reply_bytes = 64;

std::string connect_request(std::uint32_t port);

/// The length of the VMM's reply at the start of `received`, or nothing if its line is not yet
/// complete. Throws `bad_reply` for anything but `OK`.
std::optional<std::size_t> reply_length(std::string_view received);

}  // namespace bellhop::transport::firecracker
