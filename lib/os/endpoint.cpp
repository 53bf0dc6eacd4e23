#include "os/endpoint.hpp"

#include "os/posix.hpp"
#include "os/vsock.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstddef>

namespace bellhop {

Endpoint::Endpoint(const Address& address) {
  if (address.kind() == Address::Kind::vsock) {
    size_ = vsock::store({address.cid(), address.port()}, storage_);
    return;
  }
  std::string path = address.path();
  if (path.size() > max_socket_path_bytes) {  // As below Firecracker's jailer.
    long_path_ = Fd(checked(::open(path.c_str(), O_PATH | O_CLOEXEC), "connect"));
    path = fmt::format("/proc/thread-self/fd/{}", long_path_.get());
    checked(::access(path.c_str(), F_OK), "reach so long a path through /proc");
  }
  auto& local = reinterpret_cast<sockaddr_un&>(storage_);
  local.sun_family = AF_UNIX;
  path.copy(local.sun_path, max_socket_path_bytes);
  size_ = sizeof local;
}

Fd Endpoint::open_socket() const {
  Fd socket(checked(::socket(family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "open",
                    family() == AF_VSOCK ? "a vsock socket" : "a Unix socket"));
  if (family() == AF_VSOCK) vsock::size_receive_buffer(socket.get());
  return socket;
}

Address local_address(const Fd& socket) {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  checked(::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&storage), &size),
          "find a socket's address");
  if (storage.ss_family == AF_VSOCK) return fmt::format("vsock:{}", vsock::load(storage).port);

  const auto& local = reinterpret_cast<const sockaddr_un&>(storage);
  std::string path(local.sun_path,
                   std::min(size - offsetof(sockaddr_un, sun_path), max_socket_path_bytes));
  if (!path.starts_with('\0')) path.resize(std::min(path.find('\0'), path.size()));
  std::ranges::replace(path, '\0', '@');
  return "unix:" + path;
}

}  // namespace bellhop
