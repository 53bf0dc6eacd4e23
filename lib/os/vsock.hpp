#pragma once

#include <sys/socket.h>

#include <cstddef>
#include <cstdint>
#include <optional>

/// The only code that uses the kernel's AF_VSOCK interface. A build without vsock links
/// no_vsock.cpp.
namespace bellhop::vsock {

inline constexpr std::uint32_t host_cid = 2;

/// The most to send in one system call. From Linux 6.12.68 and 6.17, a guest builds a larger packet
/// from several buffers. Firecracker before 1.14 corrupts such a packet, and Cloud Hypervisor
/// before 51 and libkrun before 1.18.1 drop it. The threshold is 31,956 to 32,404 bytes, by kernel
/// config.
inline constexpr std::size_t max_write_bytes = 31 << 10;

/// A vsock address.
struct Name {
  std::optional<std::uint32_t> cid;  ///< Empty for any: a restored guest may get a new one.
  std::uint32_t port = 0;
};

bool is_built();

/// Throws `unsupported` in a build without vsock, and so do the others.
void require();

/// Gives the size that it filled.
socklen_t store(const Name& name, sockaddr_storage& storage);
Name load(const sockaddr_storage& storage);

/// Enlarges it on the kernels that need that. The connections of a listener inherit the size.
void size_receive_buffer(int socket);

}  // namespace bellhop::vsock
