#pragma once

#include <bellhop/agent.hpp>

#include <boost/asio/local/stream_protocol.hpp>

#include <span>

namespace bellhop::test::soak {

/// What one chore works with. It must stay in place until the chore has ended.
struct Workspace {
  Agent agent;
  std::string payload;
  std::string folder;       ///< Empty, and the same to the agent as to us.
  std::string echo_server;  ///< A Unix socket.
};

/// A piece of work that checks the hash of all that comes back. It may throw what a cut causes.
struct Workload {
  std::string_view name;
  asio::awaitable<void> (*run)(const Workspace&);
};

std::span<const Workload> workloads();

/// A server for `Workspace::echo_server`, until its acceptor is closed.
asio::awaitable<void> serve_echo(asio::local::stream_protocol::acceptor& acceptor);

}  // namespace bellhop::test::soak
