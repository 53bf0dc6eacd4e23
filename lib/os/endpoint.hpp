#pragma once

#include "os/fd.hpp"

#include <bellhop/address.hpp>

#include <sys/socket.h>
#include <sys/un.h>

namespace bellhop {

/// The longest path that a socket can be bound to.
inline constexpr std::size_t max_socket_path_bytes = sizeof(sockaddr_un::sun_path) - 1;

/// An `Address` as the kernel takes it. For Firecracker, that is the VMM's Unix socket.
class Endpoint {
 public:
  /// A path over `max_socket_path_bytes` can only be dialled. This throws if it does not exist.
  explicit Endpoint(const Address& address);

  int family() const { return storage_.ss_family; }
  const sockaddr* data() const { return reinterpret_cast<const sockaddr*>(&storage_); }
  socklen_t size() const { return size_; }

  /// A socket of this family: non-blocking and, unlike Asio's own, close-on-exec.
  Fd open_socket() const;

 private:
  Fd long_path_;  // `storage_` names this descriptor in place of a path that does not fit.
  sockaddr_storage storage_{};
  socklen_t size_ = 0;
};

/// Where a Unix or vsock socket listens. An abstract name starts with `@`, and is only for show.
Address local_address(const Fd& socket);

}  // namespace bellhop
