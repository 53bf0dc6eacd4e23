#pragma once

#include "runtime/log.hpp"

#include <string_view>

/// The two small protocols of sd_listen_fds(3) and sd_notify(3). Debian has no static libsystemd.
namespace bellhop::agent::systemd {

inline constexpr int first_socket = 3;

/// How many descriptors were handed to this very process.
int count_sockets();

/// Sends a state such as "READY=1", if a service manager listens. It waits up to 5 s for room.
void notify(std::string_view state, const Log& log);

}  // namespace bellhop::agent::systemd
