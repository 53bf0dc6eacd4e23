#pragma once

#include "command/attach/loop_thread.hpp"
#include "support/time.hpp"

#include <bellhop/agent.hpp>

#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>

#include <atomic>

namespace bellhop::command {

/// Passes this process's signals, and the size of its window, on to a command in the guest.
class SignalForwarder {
 public:
  struct Target {
    std::function<asio::awaitable<void>(Signal signal, CallOptions options)> signal;
    std::function<asio::awaitable<void>(TerminalSize size)> resize;
  };

  /// Either callback may be null. Without the first, signals end this process as usual. With
  /// `must_end`, a terminating signal also ends this process, even if the command ignores it.
  SignalForwarder(Target target, bool must_end);

  /// Notes that the main thread begins or ends a write, which can block for ever if nobody reads.
  void note_write() { ++write_edges_; }

  /// Whether this process was sent `signal`.
  bool passed_on(int signal) const {
    return signal > 0 && signal < 32 && ((passed_ >> signal) & 1U) != 0;
  }

 private:
  using Timer = std::shared_ptr<asio::steady_timer>;

  asio::awaitable<void> run(std::unique_ptr<asio::signal_set> signals);
  asio::awaitable<void> pass_on(int signal, const Timer& grace);
  void end_if_stalled(const Timer& grace, int signal, int looks);
  asio::awaitable<void> follow_window() const;

  Target target_;
  bool must_end_;
  std::atomic<std::uint64_t> write_edges_ = 0;
  std::atomic<std::uint32_t> passed_ = 0;
  int requests_to_end_ = 0;
  Time last_request_;
  LoopThread thread_;
};

}  // namespace bellhop::command
