#include "library/sandbox/host/local_socket.hpp"

#include "os/endpoint.hpp"
#include "os/posix.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <fcntl.h>

namespace bellhop::sandbox {
namespace {

constexpr std::size_t max_control_line_bytes = 64;

}  // namespace

std::optional<Socket> try_connect(const asio::any_io_executor& executor, const Path& path) try {
  const Endpoint endpoint(Address("unix:" + path.native()));
  Fd socket = endpoint.open_socket();
  checked(::connect(socket.get(), endpoint.data(), endpoint.size()), "connect to", path.native());
  return adopt_socket(executor, AF_UNIX, std::move(socket));
} catch (const Error& error) {
  const std::string& reason = error.errno_name();
  if (reason == "ENOENT" || reason == "ECONNREFUSED" || reason == "EAGAIN") return std::nullopt;
  throw;
}

SocketTimeout::SocketTimeout(Socket& socket, Duration limit)
    : timer_(socket.get_executor(), expiry(Clock::now(), limit)) {
  // The handler may run after the socket has closed, so it has a descriptor of its own.
  Fd copy(checked(::fcntl(socket.native_handle(), F_DUPFD_CLOEXEC, 0), "wait on a socket"));
  timer_.async_wait([copy = std::move(copy)](boost::system::error_code cancelled) {
    if (!cancelled) ::shutdown(copy.get(), SHUT_RDWR);
  });
}

asio::awaitable<std::optional<std::string>> receive_line(Socket& socket, Duration limit) {
  const SocketTimeout timeout(socket, limit);
  std::string line;
  const auto [error, size] =
      co_await asio::async_read_until(socket, asio::dynamic_buffer(line, max_control_line_bytes),
                                      '\n', asio::as_tuple(asio::use_awaitable));
  if (error == asio::error::operation_aborted) throw boost::system::system_error(error);
  if (error) co_return std::nullopt;
  co_return line.substr(0, size - 1);
}

asio::awaitable<void> sleep_for(Duration time) {
  asio::steady_timer timer(co_await asio::this_coro::executor, time);
  co_await timer.async_wait(asio::use_awaitable);
}

}  // namespace bellhop::sandbox
