#include "os/socket.hpp"

#include "os/posix.hpp"
#include "os/vsock.hpp"

#include <boost/asio/write.hpp>

#include <fcntl.h>

#include <utility>

namespace bellhop {
namespace {

int protocol_family(const Socket& socket) { return socket.local_endpoint().protocol().family(); }

}  // namespace

bool is_vsock(const Socket& socket) { return protocol_family(socket) == AF_VSOCK; }

Socket adopt_socket(const asio::any_io_executor& executor, int family, Fd fd) {
  Socket socket(executor, asio::generic::stream_protocol(family, 0), fd.get());
  fd.release();
  return socket;
}

int family_of(int descriptor) {
  int family = AF_UNSPEC;
  socklen_t size = sizeof family;
  ::getsockopt(descriptor, SOL_SOCKET, SO_DOMAIN, &family, &size);
  return family;
}

Socket adopt_socket(const asio::any_io_executor& executor, Fd fd) {
  const int family = family_of(fd.get());
  return adopt_socket(executor, family, std::move(fd));
}

Socket move_to(const asio::any_io_executor& executor, Socket socket) {
  const int family = protocol_family(socket);
  return adopt_socket(executor, family, Fd(socket.release()));
}

void set_send_buffer(Socket& socket, int bytes) {
  ::setsockopt(socket.native_handle(), SOL_SOCKET, SO_SNDBUF, &bytes, sizeof bytes);
}

std::size_t max_write_bytes(const Socket& socket) {
  return is_vsock(socket) ? vsock::max_write_bytes : SIZE_MAX;
}

std::size_t write_some(Socket& socket, std::span<const asio::const_buffer> buffers,
                       std::size_t piece_bytes, boost::system::error_code& error) {
  if (asio::buffer_size(buffers) <= piece_bytes) return socket.write_some(buffers, error);
  const auto next_size = [piece_bytes](boost::system::error_code failure, std::size_t /*written*/) {
    return failure ? 0 : piece_bytes;
  };
  return asio::write(socket, buffers, next_size, error);
}

/// Before Linux 6.5, vsock makes a packet of each page.
bool splices_well(const Socket& socket) { return !is_vsock(socket) || kernel_is_at_least("6.5"); }

std::size_t splice_some(Socket& socket, int pipe, std::size_t size, std::size_t piece_bytes,
                        boost::system::error_code& error) {
  std::size_t written = 0;
  while (written < size) {
    const std::size_t piece = std::min(size - written, piece_bytes);
    const ssize_t count =
        ::splice(pipe, nullptr, socket.native_handle(), nullptr, piece, SPLICE_F_NONBLOCK);
    if (count < 0 && errno == EINTR) continue;  // Any signal does that, although it does not wait.
    if (count <= 0) {
      error.assign(count < 0 ? errno : ENODATA, boost::system::system_category());
      break;
    }
    written += static_cast<std::size_t>(count);
    if (std::cmp_less(count, piece)) break;
  }
  return written;
}

}  // namespace bellhop
