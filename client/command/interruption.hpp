#pragma once

#include "command/context.hpp"

namespace bellhop::command {

/// Awaits `work`, and cancels it at `--timeout` or at SIGHUP, SIGINT or SIGTERM, so that it can
/// clean up. This process then dies of that signal, and at once of a second one.
asio::awaitable<int> until_interrupted(const Context& context, asio::awaitable<int> work);

}  // namespace bellhop::command
