#pragma once

#include "exec/io/input_pipe.hpp"
#include "exec/io/output_pipe.hpp"
#include "exec/process/finished_job.hpp"
#include "exec/process/saved_process.hpp"
#include "exec/start/spawn.hpp"
#include "exec/tree/cgroup_watch.hpp"
#include "methods/jobs.hpp"
#include "runtime/reaper.hpp"
#include "runtime/running_clock.hpp"
#include "support/wakeup.hpp"

#include <bellhop/chunk.hpp>
#include <bellhop/methods/exec.hpp>

#include <array>
#include <memory>

namespace bellhop::agent::exec {

/// A command that has started. It owns the command's input and output, enforces its timeout and its
/// limit on processes, and records how it ended.
///
/// The command has *exited* when its first process has. Its tree may then still hold *background
/// processes*, until `on_tree_end`.
class ChildProcess : public std::enable_shared_from_this<ChildProcess> {
 public:
  ChildProcess(const asio::any_io_executor& executor, Child child, std::optional<ProcessTree> tree,
               Reaper& reaper, RunningClock& clock);

  /// Takes over a command of an earlier agent.
  ChildProcess(const asio::any_io_executor& executor, const FinishedJob& summary,
               const SavedProcess& saved, std::optional<ProcessTree> tree, Reaper& reaper,
               RunningClock& clock);

  /// For an update, which must follow at once. `with_streams` passes its descriptors on too.
  SavedProcess save(bool with_streams);

  pid_t pid() const { return pid_; }
  bool has_terminal() const { return has_terminal_; }

  /// A `timeout` of zero is none. With `kill_after`, the tree first gets SIGTERM, and that long to
  /// exit.
  void set_timeout(Duration timeout, Duration kill_after);

  /// From now on the tree is killed if it tries to pass the `pids.max` of its cgroup. Failed forks
  /// alone would not end a fork bomb.
  void enforce_process_limit(const asio::any_io_executor& executor);

  void on_exit(const Exit& exit);

  /// Call it once the command has exited, and its tree is empty.
  void on_tree_end();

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

  /// Signals the tree, whether or not the command has exited.
  void signal_with_background(int number);

  /// How many background processes it has. Zero while it runs.
  std::size_t count_background(ProcessTable& processes) const {
    return has_exited_ && tree_ ? tree_->members(processes).size() : 0;
  }

  /// The same, even when the agent is out of descriptors. It is only for sending a signal.
  std::size_t count_background_for_signal() const {
    return has_exited_ && tree_ ? tree_->count_for_signal() : 0;
  }

  bool has_exited() const { return has_exited_; }

  /// Empty after `on_tree_end`.
  std::optional<ProcessTree>& tree() { return tree_; }

  /// Nothing once it has exited.
  std::optional<Leftover> leftover() const {
    return has_exited_ ? std::nullopt : std::optional(tree_->leftover());
  }

  /// Calls `notify` when it exits, or at once if it has.
  void when_exited(std::function<void(const Outcome& outcome)> notify);

  /// Has `on_tree_end` call `notify`.
  void when_tree_ends(std::function<void()> notify) { when_tree_ends_ = std::move(notify); }

  /// Once it has exited.
  const Outcome& outcome() const { return outcome_; }

  /// The same, for a caller that has read all output. A fork bomb's first process exits at once, so
  /// under a limit on processes this waits a moment while their number still grows.
  asio::awaitable<Outcome> settled_outcome();

  /// Whether it has had SIGTERM at its timeout, and its tree has yet to get SIGKILL.
  bool is_in_grace() const { return timed_out_ && timer_; }

  /// Kills now what `kill_after` would kill later.
  void end_grace();

  /// Kills the command's tree if it still runs, and ends `read`. Call it when no caller is left.
  void abandon();

 private:
  std::optional<Chunk> take_output(std::size_t maximum);
  bool output_is_over() const;
  void set_timer(Duration wait);
  void on_timer();
  void record_cgroup_figures(const Cgroup& cgroup);
  void note_limit_of_background();
  ExitReason reason_for(int status) const;
  bool still_runs();
  bool kill();

  Reaper& reaper_;
  RunningClock& clock_;
  pid_t pid_;
  Time started_;
  std::optional<ProcessTree> tree_;
  std::optional<CgroupWatch> process_limit_watch_;
  bool has_terminal_;
  std::shared_ptr<Terminal> terminal_;  // Until it exits.
  InputPipe input_;
  std::array<std::shared_ptr<OutputPipe>, 2> outputs_;
  std::size_t turn_ = 1;
  std::optional<RunningClock::Timer> timer_;  // For the timeout, and then for `kill_after_`.
  Duration kill_after_{};
  Wakeup changed_;
  std::function<void(const Outcome& outcome)> when_exited_;
  std::function<void()> when_tree_ends_;
  bool has_exited_ = false;
  bool timed_out_ = false;
  bool killed_ = false;  // By the agent, and so not for want of memory.
  bool abandoned_ = false;
  Outcome outcome_;
};

}  // namespace bellhop::agent::exec
