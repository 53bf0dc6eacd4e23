#pragma once

#include "local_terminal.hpp"
#include "overtime.hpp"
#include "signal_relay.hpp"
#include "stdin_pump.hpp"

namespace bellhop::command {

/// Joins this process to a command in the guest: its output, and as asked its input, its terminal
/// and its signals. `exec` and `attach` share it.
class Conversation {
 public:
  /// `input` is null if standard input is not to be read.
  Conversation(std::optional<StdinPump::Sink> input, const SignalRelay::Target& target,
               Overtime& overtime);

  /// Writes a piece of output where it belongs.
  void show(const Chunk& chunk);

  /// A line on standard error.
  void remark(std::string_view message) const;

  /// For a failure that the input may have caused: throws that cause, if so.
  void blame_input();

  /// Gives the status to exit with, or ends the process by the signal that ended the command.
  int conclude(const Outcome& outcome) const;

 private:
  Overtime& overtime_;
  SignalRelay signals_;  // It outlasts raw mode, since its signals get their default back.
  std::optional<RawMode> raw_mode_;
  std::optional<StdinPump> pump_;
};

int exit_status(const Outcome& outcome);

}  // namespace bellhop::command
