#pragma once

#include "runtime/log.hpp"
#include "support/time.hpp"
#include "support/wakeup.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>

namespace bellhop::agent {

/// Runs the event loop, and waits for a reason to stop: a signal, a call, or the end of the main
/// job. It also takes a request to update, which any reason to stop overrides.
class Lifecycle {
 public:
  static constexpr Duration default_grace = std::chrono::seconds(2);

  /// From here on, a signal to stop waits for `wait_for_end` and does not kill the process.
  Lifecycle(asio::io_context& loop, Log log, bool is_machine_init);

  /// Unblocks signals, runs the loop until `life` ends, and throws what that throws.
  void run(asio::awaitable<void> life);

  /// Only the first request counts. `stop_reason` completes "stopping ...", for the log.
  void stop(std::string_view stop_reason, Duration grace = default_grace);

  const std::string& stop_reason() const { return stop_reason_; }

  /// Asks for an update, in which the process executes `program`.
  void replace(std::string program);
  void give_up_replacing() { replacement_.reset(); }

  /// The program to execute, or nothing if the agent is to stop.
  std::optional<std::string> replacement() const { return grace_ ? std::nullopt : replacement_; }

  /// Returns after `stop` or `replace`, with the grace for calls.
  asio::awaitable<Duration> wait_for_end();

  /// From now on a signal to stop stays pending, also across `execve`. One that had already come
  /// has taken effect when this returns.
  asio::awaitable<void> hold_signals();

 private:
  asio::io_context& loop_;
  Log log_;
  asio::signal_set signals_;
  std::optional<Duration> grace_;
  std::string stop_reason_;
  std::optional<std::string> replacement_;
  Wakeup asked_;
};

}  // namespace bellhop::agent
