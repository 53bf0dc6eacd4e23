#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <optional>

/// All that knows the kernel's AF_VSOCK addresses. A build without vsock links no_vsock.cpp.
namespace bellhop::transport::vsock {

inline constexpr std::uint32_t host_cid = 2;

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

}  // namespace bellhop::transport::vsock
