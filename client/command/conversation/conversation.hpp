#pragma once

#include "command/conversation/local_terminal.hpp"
#include "command/conversation/overtime.hpp"
#include "command/conversation/signal_relay.hpp"
#include "command/conversation/stdin_pump.hpp"

namespace bellhop::command {

/// Joins this process to a command in the guest: its output, and as asked its input, its terminal
/// and its signals. `exec` and `attach` share it.
class Conversation {
 public:
  /// `input` is null if standard input is not to be read.
  Conversation(std::optional<StdinPump::Sink> input, const SignalRelay::Target& target);

  /// Shows the output of a `Process` or a `Job`, and gives the status to exit with. Time spent on
  /// writing it is excused to `overtime`, unless that is null.
  template <class Source>
  asio::awaitable<int> follow(Source& source, Overtime* overtime) {
    try {
      while (const auto chunk = co_await source.read()) {
        const Time before = Clock::now();
        show(*chunk);
        if (overtime != nullptr) overtime->excuse(Clock::now() - before);
      }
      const Outcome outcome = co_await source.wait();
      co_return conclude(outcome);
    } catch (const Error&) {
      if (pump_) pump_->finish();  // It may be the cause.
      throw;
    }
  }

 private:
  void show(const Chunk& chunk);
  void show(const JobChunk& chunk);
  void remark(std::string_view message) const;
  int conclude(const Outcome& outcome) const;

  bool is_raw_;
  SignalRelay signals_;  // It outlasts raw mode, since its signals get their default back.
  std::optional<RawMode> raw_mode_;
  std::optional<StdinPump> pump_;
};

int exit_status(const Outcome& outcome);

}  // namespace bellhop::command
