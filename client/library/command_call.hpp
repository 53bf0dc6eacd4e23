#pragma once

#include "library/needs_feature.hpp"
#include "methods/exec.hpp"

namespace bellhop {

/// Passes on a call that starts `command`. If an older agent refuses its limits, the error says so.
template <class T>
asio::awaitable<T> command_call(const Client& client, const methods::ExecParams& command,
                                asio::awaitable<T> call) {
  if (!command.kill_after_ms && !command.memory_bytes && !command.pids && !command.cpus)
    return call;
  return needing_feature(client, methods::limits_feature, "a limit or kill_after for a command",
                         std::move(call));
}

}  // namespace bellhop
