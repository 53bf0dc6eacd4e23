#pragma once

#include "exec/process/background_tracker.hpp"
#include "exec/tree/parent_cgroup.hpp"
#include "os/workers.hpp"
#include "runtime/privileges.hpp"

namespace bellhop::agent::exec {

/// Starts commands, and counts those that run.
class Launcher {
 public:
  Launcher(const asio::any_io_executor& executor, Reaper& reaper, CommandDefaults defaults,
           Privileges privileges, std::size_t max_jobs, Log log);

  /// From now on each command gets a cgroup: see `ParentCgroup`. `inherited` names the cgroups of
  /// the commands that will be adopted.
  void use_cgroups(const std::string& path, CgroupUse use,
                   const std::vector<std::string>& inherited) {
    cgroups_.emplace(executor_, path, use).retire_all_except(inherited);
  }

  /// Throws if one cannot be enforced.
  void limit(const CommandLimits& limits) const;

  /// Kills the commands that an earlier agent left running, and waits a moment for them to die.
  void kill_leftovers(const std::vector<Leftover>& leftovers);

  std::string kill_scope() const { return cgroups_ ? "cgroup" : "session"; }

  /// Throws `busy` at the limit, and whatever `make_spawn_spec` and `spawn` throw.
  asio::awaitable<std::shared_ptr<ChildProcess>> start(const methods::ExecStreamParams& command,
                                                       Output output);

  /// Starts a program of the agent's own, whatever the limit, the default user and the default
  /// directory.
  asio::awaitable<std::shared_ptr<ChildProcess>> start_own(const methods::ExecStreamParams& command,
                                                           Output output);

  /// Takes over a command of an earlier agent. If it still runs, it must not yet have been reaped.
  std::shared_ptr<ChildProcess> adopt(const FinishedJob& summary, const SavedProcess& saved);

  /// While this is set, `start` throws `busy`.
  void hold_for_update(bool on) { is_held_ = on; }
  bool is_held() const { return is_held_; }

  /// The pipes of finished commands, which their background children may still write to.
  std::vector<std::shared_ptr<OutputPipe>> leftover_pipes() const;
  void add_leftover(const std::shared_ptr<OutputPipe>& pipe);

  /// The machine is shutting down, and every process gets its grace: nothing is killed any more.
  void stop_killing() { killer_.disable(); }

  /// For a machine's PID 1: sends SIGTERM to every process, and to any command yet to start.
  void terminate_all();

  /// The clock of the commands' timeouts.
  RunningClock& clock() { return clock_; }

  bool has_room() const { return running_ < max_jobs_; }
  std::size_t running() const { return running_; }
  std::size_t max_jobs() const { return max_jobs_; }
  const Privileges& privileges() const { return privileges_; }

  /// Kills the trees that are waiting for it. Call it before the process exits, or they would stay
  /// stopped for ever.
  void finish_kills() { killer_.sweep(); }

 private:
  asio::awaitable<std::shared_ptr<ChildProcess>> launch(const methods::ExecStreamParams& command,
                                                        const CommandDefaults& defaults,
                                                        Output output);
  Reaper::OnExit exit_handler(std::shared_ptr<ChildProcess> process);

  asio::any_io_executor executor_;
  Reaper& reaper_;
  CommandDefaults defaults_;
  CommandDefaults own_defaults_;
  Privileges privileges_;
  std::size_t max_jobs_;
  std::size_t running_ = 0;
  bool terminating_ = false;
  bool is_held_ = false;
  std::vector<std::weak_ptr<OutputPipe>> leftovers_;
  std::optional<ParentCgroup> cgroups_;
  RunningClock clock_;
  TreeKiller killer_;
  BackgroundTracker background_;
  OomKillCounter oom_kills_;
  Workers workers_;
};

}  // namespace bellhop::agent::exec
