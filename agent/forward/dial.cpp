#include "forward/dial.hpp"

#include "fs/resolved_path.hpp"
#include "os/endpoint.hpp"
#include "os/file.hpp"
#include "os/posix.hpp"
#include "runtime/params.hpp"
#include "support/time.hpp"

#include <bellhop/error.hpp>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/this_coro.hpp>
#include <fmt/format.h>

#include <fcntl.h>
#include <netinet/tcp.h>

namespace bellhop::agent::forward {
namespace {

/// For a Unix server whose backlog is full. The kernel bounds the same wait on a port.
constexpr std::chrono::seconds cache_lifetime(3);
constexpr std::chrono::milliseconds backlog_pause(10);

/// Gives 0, or the reason for its failure. It connects to the very file whose path was judged,
/// since the workload can put a link in that file's place at any moment.
int connect_judging_links(const fs::FileCallContext& context, const Fd& socket,
                          const std::string& path) {
  const Fd file = fs::open_judging_links(context, path, O_PATH);
  const bool has_proc = ::access(path_through_proc(file).c_str(), F_OK) == 0;
  const Endpoint endpoint(has_proc ? path_through_proc(file) : path);
  if (::connect(socket.get(), endpoint.data(), endpoint.size()) < 0) return errno;
  if (has_proc) return 0;

  // Without /proc a socket is reached only by its path, so the server must be the file's owner.
  ucred server{};
  socklen_t size = sizeof server;
  checked(::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &server, &size), "connect to", path);
  return server.uid == stat_of(file, path).st_uid ? 0 : EACCES;
}

asio::awaitable<Socket> connect_to_path(asio::any_io_executor executor, const std::string& path,
                                        Workers& workers, Call& call) {
  constexpr std::size_t max_path = max_socket_path_bytes;
  if (path.size() > max_path) {
    reject_param("path", fmt::format("is over the {} bytes of a socket's path", max_path));
  }
  Fd socket = Endpoint(path).open_socket();
  const fs::Root whole_machine("/");
  fs::FileCallContext context(whole_machine, workers, call, std::nullopt);

  asio::steady_timer pause(executor);
  for (const Time limit = Clock::now() + cache_lifetime; Clock::now() < limit;) {
    // On a thread, since the path may lead through a stuck file system.
    auto connecting = context.run([&] { return connect_judging_links(context, socket, path); });
    const int reason = co_await std::move(connecting);
    if (reason == 0) co_return adopt_socket(executor, AF_UNIX, std::move(socket));
    if (reason != EAGAIN) throw Error::from_errno(reason, "connect to " + path);
    pause.expires_after(backlog_pause);
    co_await pause.async_wait(asio::use_awaitable);
  }
  throw Error(Errc::busy, fmt::format("the server at {} is not accepting", path));
}

asio::awaitable<Socket> connect_to_port(asio::any_io_executor executor, std::uint16_t port) {
  using asio::ip::tcp;
  const std::array<tcp::endpoint, 2> loopbacks = {
      tcp::endpoint(asio::ip::address_v4::loopback(), port),
      tcp::endpoint(asio::ip::address_v6::loopback(), port)};
  int first_reason = 0;  // The second is often only that the guest has no IPv6.
  for (const tcp::endpoint& loopback : loopbacks) {
    const int family = loopback.protocol().family();
    Fd fd(::socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (!fd) {
      if (first_reason == 0) first_reason = errno;
      continue;
    }
    Socket socket = adopt_socket(executor, family, std::move(fd));
    socket.set_option(tcp::no_delay(true));
    const Socket::endpoint_type endpoint(loopback);
    const auto [error] =
        co_await socket.async_connect(endpoint, asio::as_tuple(asio::use_awaitable));
    if (!error) co_return socket;
    if (first_reason == 0) first_reason = error.value();
  }
  throw Error::from_errno(first_reason, fmt::format("connect to port {} of the guest", port));
}

}  // namespace

asio::awaitable<Socket> dial(const methods::ForwardParams& target, Workers& workers, Call& call) {
  if (target.port.has_value() == target.path.has_value())
    reject_param("port", "or `path` is needed, and not both");
  if (target.port == 0) reject_param("port", "must be from 1 to 65535");
  const asio::any_io_executor executor = co_await asio::this_coro::executor;
  auto connecting =
      target.port ? connect_to_port(executor, *target.port)
                  : connect_to_path(executor, absolute_path(*target.path, "path"), workers, call);
  co_return co_await std::move(connecting);
}

std::string describe(const methods::ForwardParams& target) {
  return target.port ? fmt::format("port {} of the guest", *target.port) : target.path->str();
}

}  // namespace bellhop::agent::forward
