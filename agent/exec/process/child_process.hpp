#pragma once

#include "exec/io/input_pipe.hpp"
#include "exec/io/output_pipe.hpp"
#include "exec/process/finished_job.hpp"
#include "exec/start/spawn.hpp"
#include "exec/tree/process_tree.hpp"
#include "methods/jobs.hpp"
#include "runtime/reaper.hpp"
#include "runtime/running_clock.hpp"
#include "support/wakeup.hpp"

#include <bellhop/chunk.hpp>
#include <bellhop/methods/exec.hpp>

#include <array>
#include <memory>

namespace bellhop::agent::exec {

/// A command that has started. It owns the command's input and output, enforces its timeout, and
/// records how it ended.
class ChildProcess : public std::enable_shared_from_this<ChildProcess> {
 public:
  ChildProcess(const asio::any_io_executor& executor, Child child, ProcessTree tree,
               Reaper& reaper);

  /// Stands for a command that ended under an earlier agent.
  ChildProcess(const asio::any_io_executor& executor, const FinishedJob& job, Reaper& reaper);

  pid_t pid() const { return pid_; }
  bool has_terminal() const { return has_terminal_; }

  /// Zero is none.
  void set_timeout(RunningClock& clock, Duration timeout);
  void on_exit(const Exit& exit);

  /// The next piece of output, or nothing once the command has exited and all that it wrote until
  /// then has been read.
  asio::awaitable<std::optional<Chunk>> read(std::size_t maximum = OutputPipe::chunk_bytes);

  /// After the command has exited, lets `read` go on with the output of its background children.
  void follow_children();

  InputPipe& input() { return input_; }

  /// In the order of `methods::output_channels`.
  const std::array<std::shared_ptr<OutputPipe>, 2>& outputs() const { return outputs_; }

  // These do nothing once it has exited.
  void signal(int number, bool whole_tree);
  void resize(TerminalSize size) const;

  bool has_exited() const { return !tree_; }

  /// Nothing once it has exited.
  std::optional<Leftover> leftover() const {
    return tree_ ? std::optional(tree_->leftover()) : std::nullopt;
  }

  /// Calls `notify` when it exits, or at once if it has.
  void when_exited(std::function<void(const Outcome& outcome)> notify);

  /// Once it has exited.
  const Outcome& outcome() const { return outcome_; }

  /// Kills the command's tree if it still runs, and ends `read`. Call it when no caller is left.
  void abandon();

 private:
  std::optional<Chunk> take_output(std::size_t maximum);
  bool output_is_over() const;
  ExitReason reason_for(int status) const;
  bool still_runs();
  bool kill();

  Reaper& reaper_;
  pid_t pid_;
  Time started_;
  std::optional<ProcessTree> tree_;  // Until it exits.
  bool has_terminal_;
  std::shared_ptr<Terminal> terminal_;  // Until it exits.
  InputPipe input_;
  std::array<std::shared_ptr<OutputPipe>, 2> outputs_;
  std::size_t turn_ = 1;
  std::optional<RunningClock::Timer> timeout_;
  Wakeup changed_;
  std::function<void(const Outcome& outcome)> when_exited_;
  bool timed_out_ = false;
  bool killed_ = false;  // By the agent, and so not for want of memory.
  bool abandoned_ = false;
  Outcome outcome_;
};

}  // namespace bellhop::agent::exec
