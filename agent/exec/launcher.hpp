#pragma once

#include "exec/execution.hpp"
#include "exec/tree_killer.hpp"
#include "runtime/workers.hpp"

namespace bellhop::agent::exec {

/// Starts commands, and counts those that run.
class Launcher {
 public:
  Launcher(const asio::any_io_executor& executor, Reaper& reaper, Environment additions,
           Privileges privileges, std::size_t max_jobs);

  /// Throws `busy` at the limit, and whatever `make_plan` and `spawn` throw.
  asio::awaitable<Tether> start(const methods::ExecParams& command, Duration timeout);

  /// Starts a command of the agent's own, whatever the limit. It has no input, writes where the
  /// agent does, and belongs to no call.
  asio::awaitable<std::shared_ptr<Execution>> start_own(std::vector<std::string> words);

  /// The machine is shutting down, and every process gets its grace: nothing is killed any more.
  void spare_all() { killer_.disarm(); }

  /// For a machine's PID 1: sends SIGTERM to every process, and to any command yet to start.
  void terminate_all();

  std::size_t running() const { return running_; }
  std::string next_job_name() { return "job-" + std::to_string(++jobs_named_); }

  /// Before the process exits: a tree that waits to be killed would stay stopped for ever.
  void finish_kills() { killer_.sweep(); }

 private:
  asio::awaitable<std::shared_ptr<Execution>> launch(const methods::ExecParams& command,
                                                     bool is_own);

  asio::any_io_executor executor_;
  Reaper& reaper_;
  Environment additions_;
  Privileges privileges_;
  std::size_t max_jobs_;
  std::size_t running_ = 0;
  std::uint64_t jobs_named_ = 0;
  bool terminating_ = false;
  TreeKiller killer_;
  Workers workers_;
};

}  // namespace bellhop::agent::exec
