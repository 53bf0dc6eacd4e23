#pragma once

#include "harness/loop.hpp"

#include <bellhop/client.hpp>
#include <bellhop/server.hpp>

#include <boost/asio/local/connect_pair.hpp>
#include <boost/asio/local/stream_protocol.hpp>

namespace bellhop::test {

/// Two Unix sockets that are connected to each other.
struct SocketPair {
  explicit SocketPair(Loop& loop) : near(loop.executor()), far(loop.executor()) {
    asio::local::connect_pair(near, far);
  }

  asio::local::stream_protocol::socket near;
  asio::local::stream_protocol::socket far;
};

/// A server of any registry, and a client of it, on one loop.
struct SocketPairServer {
  explicit SocketPairServer(Registry registry, const ConnectOptions& options = ConnectOptions())
      : server(std::in_place, loop.executor(), std::move(registry)) {
    SocketPair sockets(loop);
    loop.start(server->serve(Transport(std::move(sockets.far))));
    client = Client(loop.executor(), Transport(std::move(sockets.near)), options);
  }
  SocketPairServer(const SocketPairServer&) = delete;
  SocketPairServer& operator=(const SocketPairServer&) = delete;
  ~SocketPairServer() {
    server.reset();
    loop.settle();
  }

  Loop loop;
  std::optional<Server> server;
  Client client;
};

}  // namespace bellhop::test
