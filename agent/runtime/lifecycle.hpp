#pragma once

#include "runtime/log.hpp"

#include <bellhop/server.hpp>

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>

namespace bellhop::agent {

/// Undoes what the process inherited that would change how it, or its commands, behave.
void prepare_process();

/// Runs the agent until it is told to stop, and then stops it in order.
class Lifecycle {
 public:
  /// From here on, a signal to stop waits for `run` and does not kill the process.
  Lifecycle(asio::io_context& loop, Log log);

  /// Serves until SIGTERM or SIGINT; then stops accepting, drains and flushes. Gives false if some
  /// handler is stuck in another thread, and then what it uses must not be destroyed.
  bool run(Server& server);

 private:
  asio::awaitable<bool> stop_on_signal(Server& server);

  asio::io_context& loop_;
  Log log_;
  asio::signal_set signals_;
};

}  // namespace bellhop::agent
