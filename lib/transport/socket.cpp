#include "transport/socket.hpp"

#include <fcntl.h>
#include <sys/utsname.h>

#include <cstring>

namespace bellhop::transport {
namespace {

/// Room for a stream's next piece while the peer reads the last. More only delays a ping.
constexpr int send_buffer_bytes = 256 << 10;

int family_of(const Socket& socket) { return socket.local_endpoint().protocol().family(); }

}  // namespace

Socket adopt_socket(const asio::any_io_executor& executor, int family, Fd fd) {
  Socket socket(executor, asio::generic::stream_protocol(family, 0), fd.get());
  fd.release();
  return socket;
}

Socket move_to(const asio::any_io_executor& executor, Socket socket) {
  const int family = family_of(socket);
  return adopt_socket(executor, family, Fd(socket.release()));
}

void prepare_for_traffic(Socket& socket) {
  socket.non_blocking(true);
  // It is only a wish: the kernel has its own limit, and vsock its own credit.
  ::setsockopt(socket.native_handle(), SOL_SOCKET, SO_SNDBUF, &send_buffer_bytes,
               sizeof send_buffer_bytes);
}

/// Before Linux 6.5, vsock makes a packet of each page.
bool splices_well(const Socket& socket) {
  utsname system{};
  return family_of(socket) == AF_UNIX ||
         (::uname(&system) == 0 && ::strverscmp(system.release, "6.5") >= 0);
}

std::size_t splice_some(const Fd& pipe, std::size_t most, Socket& socket,
                        boost::system::error_code& error) {
  ssize_t count = 0;
  do {  // Any signal interrupts it, although it does not wait.
    count = ::splice(pipe.get(), nullptr, socket.native_handle(), nullptr, most, SPLICE_F_NONBLOCK);
  } while (count < 0 && errno == EINTR);
  if (count > 0) return static_cast<std::size_t>(count);
  error.assign(count < 0 ? errno : ENODATA, boost::system::system_category());
  return 0;
}

}  // namespace bellhop::transport
