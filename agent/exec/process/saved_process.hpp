#pragma once

#include "exec/tree/process_tree.hpp"

namespace bellhop::agent::exec {

struct SavedOutput {
  std::optional<int> descriptor;
  std::optional<std::uint64_t> bytes_left;  ///< Of those that the pipe held at the exit.
};
BOOST_DESCRIBE_STRUCT(SavedOutput, (), (descriptor, bytes_left))

struct SavedTerminal {
  int master = -1;
  int slave = -1;
  bool input_has_ended = false;
};
BOOST_DESCRIBE_STRUCT(SavedTerminal, (), (master, slave, input_has_ended))

/// What an update passes on of a `ChildProcess`. It is part of `Handover`. Its descriptors stay
/// open across the update. By default it stands for a command of which nothing is left.
struct SavedProcess {
  bool has_exited = true;
  std::int64_t started_ns = 0;  ///< On the monotonic clock.
  std::optional<SavedTree> tree;

  /// What is left of the timeout, or once that has run out, of `kill_after_ms`.
  std::optional<std::uint64_t> timer_ms;
  std::uint64_t kill_after_ms = 0;
  bool timed_out = false;
  bool killed = false;

  std::optional<int> input;
  std::vector<SavedOutput> outputs;  ///< In the order of `methods::output_channels`.
  std::optional<SavedTerminal> terminal;
};
BOOST_DESCRIBE_STRUCT(SavedProcess, (),
                      (has_exited, started_ns, tree, timer_ms, kill_after_ms, timed_out, killed,
                       input, outputs, terminal))

}  // namespace bellhop::agent::exec
