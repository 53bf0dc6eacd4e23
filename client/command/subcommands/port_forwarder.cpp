#include "command/subcommands/port_forwarder.hpp"

#include "command/display/output.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <fmt/format.h>

namespace bellhop::command {

using asio::ip::tcp;

namespace {

/// With room left in an agent's usual memory budget. More wait in the kernel's backlog.
constexpr std::size_t most_connections = 128;
constexpr std::size_t tunnel_window = 256 << 10;

/// After an accept has failed, as for want of descriptors.
constexpr std::chrono::seconds accept_pause(1);

}  // namespace

struct PortForwarder::Connection {
  explicit Connection(tcp::socket accepted) : socket(std::move(accepted)) {}

  /// With a reset, so that the local program does not take a part of its answer for the whole.
  void break_off() {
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
      if (error) co_return error == asio::error::eof ? self->tunnel.end() : self->break_off();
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
                             methods::ForwardParams target) try
    : agent_(std::move(agent)),
      target_(std::move(target)),
      acceptor_(executor, {asio::ip::address_v4::loopback(), port}) {
} catch (const boost::system::system_error& error) {
  throw Error::from_errno(error.code().value(), fmt::format("listen on 127.0.0.1:{}", port));
}

void PortForwarder::start() {
  asio::co_spawn(acceptor_.get_executor(), accept_all(),
                 [self = shared_from_this()](const std::exception_ptr&) {});
}

void PortForwarder::stop() {
  acceptor_.close();
  for (const auto& connection : connections_) connection->break_off();
}

asio::awaitable<void> PortForwarder::accept_all() {
  const auto executor = acceptor_.get_executor();
  while (acceptor_.is_open()) {
    while (connections_.size() >= most_connections) co_await one_ended_.wait();
    tcp::socket socket(executor);
    const auto [error] =
        co_await acceptor_.async_accept(socket, asio::as_tuple(asio::use_awaitable));
    if (!acceptor_.is_open()) break;
    if (error) {
      complain("accept: " + error.message());
      asio::steady_timer pause(executor, accept_pause);
      co_await pause.async_wait(asio::use_awaitable);
      continue;
    }
    const auto connection =
        connections_.emplace_back(std::make_shared<Connection>(std::move(socket)));
    asio::co_spawn(executor, serve(connection),
                   [self = shared_from_this(), connection](const std::exception_ptr&) {
                     connection->break_off();
                     std::erase(self->connections_, connection);
                     self->one_ended_.notify();
                   });
  }
}

asio::awaitable<void> PortForwarder::serve(std::shared_ptr<Connection> connection) {
  try {
    connection->socket.set_option(tcp::no_delay(true));
    const CallOptions options = CallOptions().window(tunnel_window);
    auto opening = target_.port ? agent_.forward(*target_.port, options)
                                : agent_.forward(*target_.path, options);
    connection->tunnel = co_await std::move(opening);
    asio::co_spawn(acceptor_.get_executor(), Connection::copy_inward(connection), asio::detached);
    co_await connection->copy_outward();
  } catch (const Error& error) {
    if (connection->socket.is_open()) complain(error.message());  // Or it was broken off here.
  }
}

}  // namespace bellhop::command
