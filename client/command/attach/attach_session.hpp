#pragma once

#include "command/attach/signal_forwarder.hpp"
#include "command/attach/stdin_forwarder.hpp"
#include "command/attach/watchdog.hpp"
#include "command/display/local_terminal.hpp"

namespace bellhop::command {

/// Joins this process to a command in the guest: its output, and as asked its input, its terminal
/// and its signals. `exec` and `attach` share it.
class AttachSession {
 public:
  /// `input` is null if standard input is not to be read.
  AttachSession(std::optional<StdinForwarder::Sink> input, const SignalForwarder::Target& target);

  /// Shows the output of a `Process` or a `Job`, and gives the status to exit with. Time spent on
  /// writing the output does not count against `watchdog`, which may be null.
  template <class Source>
  asio::awaitable<int> follow(Source& source, Watchdog* watchdog) {
    try {
      while (const auto chunk = co_await source.read()) {
        const Time before = Clock::now();
        show(*chunk);
        if (watchdog != nullptr) watchdog->extend(Clock::now() - before);
      }
      const Outcome outcome = co_await source.wait();
      co_return conclude(outcome);
    } catch (const Error&) {
      if (stdin_forwarder_) stdin_forwarder_->finish();  // It may be the cause.
      throw;
    }
  }

 private:
  void show(const Chunk& chunk);
  void show(const JobChunk& chunk);
  void print_notice(std::string_view message) const;
  int conclude(const Outcome& outcome) const;

  bool is_raw_;
  SignalForwarder signals_;  // It outlasts raw mode, since its signals get their default back.
  std::optional<RawMode> raw_mode_;
  std::optional<StdinForwarder> stdin_forwarder_;
};

int exit_status(const Outcome& outcome);

}  // namespace bellhop::command
