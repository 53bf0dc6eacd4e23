#include "command/subcommands/port_forwarder.hpp"

#include "command/display/output.hpp"
#include "command/subcommands/loopback_peer.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <fmt/format.h>

#include <unistd.h>

namespace bellhop::command {

using asio::ip::tcp;

namespace {

/// With room left in an agent's usual memory budget. More wait in the kernel's backlog.
constexpr std::size_t max_connections = 128;
constexpr std::size_t tunnel_window = 256 << 10;

/// After an accept has failed, as for want of descriptors.
constexpr std::chrono::seconds accept_pause(1);

/// The same port on both addresses, since `localhost` may mean either. A host may lack IPv6.
std::vector<tcp::acceptor> listen_on_loopback(const asio::any_io_executor& executor,
                                              std::uint16_t port) {
  for (int tries_left = port == 0 ? 16 : 0;; --tries_left) {
    std::vector<tcp::acceptor> acceptors;
    try {
      acceptors.emplace_back(executor, tcp::endpoint(asio::ip::address_v4::loopback(), port));
      const std::uint16_t chosen = acceptors.front().local_endpoint().port();
      acceptors.emplace_back(executor, tcp::endpoint(asio::ip::address_v6::loopback(), chosen));
      return acceptors;
    } catch (const boost::system::system_error& error) {
      const int reason = error.code().value();
      if (!acceptors.empty() && (reason == EAFNOSUPPORT || reason == EADDRNOTAVAIL))
        return acceptors;
      if (!acceptors.empty() && reason == EADDRINUSE && tries_left > 0) continue;
      throw Error::from_errno(
          reason, fmt::format("listen on {}:{}", acceptors.empty() ? "127.0.0.1" : "[::1]", port));
    }
  }
}

}  // namespace

struct PortForwarder::Connection {
  explicit Connection(tcp::socket accepted) : socket(std::move(accepted)) {}

  /// With a reset, so that the local program does not take a part of its answer for the whole.
  void abort() {
    tunnel.cancel();
    if (!socket.is_open()) return;
    boost::system::error_code ignored;
    std::ignore = socket.set_option(asio::socket_base::linger(!answer_is_whole, 0), ignored);
    socket.close();
  }

  /// A failure of the tunnel is left to the other direction, which first passes on what came
  /// before.
  static asio::awaitable<void> copy_inward(std::shared_ptr<Connection> self) {
    std::string buffer(64 << 10, '\0');
    for (;;) {
      const auto [error, count] = co_await self->socket.async_read_some(
          asio::buffer(buffer), asio::as_tuple(asio::use_awaitable));
      if (error) co_return error == asio::error::eof ? self->tunnel.end() : self->abort();
      co_await self->tunnel.write(buffer.substr(0, count));
    }
  }

  asio::awaitable<void> copy_outward() {
    while (const std::optional<std::string> bytes = co_await tunnel.read()) {
      co_await asio::async_write(socket, asio::buffer(*bytes), asio::use_awaitable);
    }
    answer_is_whole = true;
    socket.shutdown(tcp::socket::shutdown_send);
    co_await tunnel.wait();
  }

  tcp::socket socket;
  Tunnel tunnel;
  bool answer_is_whole = false;
};

PortForwarder::PortForwarder(const asio::any_io_executor& executor, Agent agent, std::uint16_t port,
                             methods::ForwardParams target, bool serves_any_user)
    : agent_(std::move(agent)),
      target_(std::move(target)),
      serves_any_user_(serves_any_user),
      acceptors_(listen_on_loopback(executor, port)) {}

void PortForwarder::start() {
  for (tcp::acceptor& acceptor : acceptors_) {
    asio::co_spawn(acceptor.get_executor(), accept_all(acceptor),
                   [self = shared_from_this()](const std::exception_ptr&) {});
  }
}

void PortForwarder::stop() {
  for (tcp::acceptor& acceptor : acceptors_) acceptor.close();
  for (const auto& connection : connections_) connection->abort();
}

asio::awaitable<void> PortForwarder::accept_all(tcp::acceptor& acceptor) {
  const auto executor = acceptor.get_executor();
  while (acceptor.is_open()) {
    while (connections_.size() >= max_connections) co_await one_ended_.wait();
    tcp::socket socket(executor);
    const auto [error] =
        co_await acceptor.async_accept(socket, asio::as_tuple(asio::use_awaitable));
    if (!acceptor.is_open()) break;
    if (error) {
      print_error("accept: " + error.message());
      asio::steady_timer pause(executor, accept_pause);
      co_await pause.async_wait(asio::use_awaitable);
      continue;
    }
    const auto connection =
        connections_.emplace_back(std::make_shared<Connection>(std::move(socket)));
    asio::co_spawn(executor, serve(connection),
                   [self = shared_from_this(), connection](const std::exception_ptr&) {
                     connection->abort();
                     std::erase(self->connections_, connection);
                     self->one_ended_.notify();
                   });
  }
}

bool PortForwarder::admits(const tcp::socket& socket) const {
  if (serves_any_user_) return true;
  const std::optional<uid_t> user = user_of_peer(socket);
  if (user == 0U || user == ::geteuid()) return true;
  print_error(fmt::format(
      "refused a connection {}; --any-user serves every user of this host",
      user ? fmt::format("from uid {}", *user) : "that was closed before its user could be told"));
  return false;
}

asio::awaitable<void> PortForwarder::serve(std::shared_ptr<Connection> connection) {
  if (!admits(connection->socket)) co_return;
  try {
    connection->socket.set_option(tcp::no_delay(true));
    const CallOptions options = CallOptions().window(tunnel_window);
    auto opening = target_.port ? agent_.forward(*target_.port, options)
                                : agent_.forward(*target_.path, options);
    connection->tunnel = co_await std::move(opening);
    asio::co_spawn(connection->socket.get_executor(), Connection::copy_inward(connection),
                   asio::detached);
    co_await connection->copy_outward();
  } catch (const Error& error) {
    if (connection->socket.is_open()) print_error(error.message());  // Or it was broken off here.
  }
}

}  // namespace bellhop::command
