#include "library/sandbox/host/local_socket.hpp"

#include "os/endpoint.hpp"
#include "os/posix.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <fcntl.h>

namespace bellhop::sandbox {
namespace {

constexpr std::size_t max_control_line_bytes = 64;

}  // namespace

std::optional<Socket> try_connect(const asio::any_io_executor& executor, const Path& path) {
  if (!is_there(path)) return std::nullopt;
  const Endpoint endpoint(Address("unix:" + path.native()));
  Fd socket = endpoint.open_socket();
  if (::connect(socket.get(), endpoint.data(), endpoint.size()) == 0) {
    return adopt_socket(executor, AF_UNIX, std::move(socket));
  }
  if (errno == ENOENT || errno == ECONNREFUSED || errno == EAGAIN) return std::nullopt;
  throw_errno("connect to", path.native());
}

asio::awaitable<std::optional<std::string>> receive_line(Socket& socket, Duration limit) {
  // The timer's handler may run on another thread, and after this returns, so it has a descriptor
  // of its own.
  const auto copy = std::make_shared<Fd>(
      checked(::fcntl(socket.native_handle(), F_DUPFD_CLOEXEC, 0), "wait for a line"));
  asio::steady_timer timer(socket.get_executor(), expiry(Clock::now(), limit));
  timer.async_wait([copy](boost::system::error_code cancelled) {
    if (!cancelled) ::shutdown(copy->get(), SHUT_RDWR);
  });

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
