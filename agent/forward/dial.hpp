#pragma once

#include "methods/forward.hpp"
#include "os/socket.hpp"
#include "os/workers.hpp"

#include <bellhop/call.hpp>

namespace bellhop::agent::forward {

/// Connects to a server in the guest: on a port of its loopback, or on a Unix socket.
asio::awaitable<Socket> dial(const methods::ForwardParams& target, Workers& workers, Call& call);

/// Names the server, for an error message.
std::string describe(const methods::ForwardParams& target);

}  // namespace bellhop::agent::forward
