#pragma once

#include "exec/jobs/job.hpp"
#include "exec/jobs/job_memory.hpp"
#include "exec/jobs/journal.hpp"
#include "exec/process/launcher.hpp"

#include <map>

namespace bellhop::agent::exec {

/// The table of the agent's commands, by name. It has the detached jobs, the commands that
/// belong to a running call, and any other command that has left background processes.
class Jobs {
 public:
  /// Ties a command to its call. Destroying it kills the command, however the call ended.
  class ScopedProcess {
   public:
    ScopedProcess(Jobs& jobs, std::string name, std::shared_ptr<ChildProcess> process)
        : jobs_(&jobs), name_(std::move(name)), process_(std::move(process)) {}
    ScopedProcess(ScopedProcess&&) noexcept = default;
    ScopedProcess& operator=(ScopedProcess&&) = delete;
    ~ScopedProcess();

    const std::string& name() const { return name_; }
    ChildProcess* operator->() const { return process_.get(); }
    const std::shared_ptr<ChildProcess>& process() const { return process_; }

   private:
    Jobs* jobs_ = nullptr;
    std::string name_;
    std::shared_ptr<ChildProcess> process_;
  };

  Jobs(asio::any_io_executor executor, Launcher& launcher, JobMemory memory, Journal& journal);

  /// Starts a command for a call.
  asio::awaitable<ScopedProcess> run(const methods::ExecStreamParams& params);

  /// Starts a detached job, unless one already has the name. Cancelling this does not stop the job.
  asio::awaitable<methods::StartResult> start(const methods::StartParams& params);

  /// The first step of `start`, for a name that is free.
  asio::awaitable<std::shared_ptr<Job>> add(std::string name, const methods::StartParams& params,
                                            Output output);

  /// The second step of `start`. With an `echo`, the caller must read the output of any children
  /// that the job leaves behind.
  asio::awaitable<void> record(std::shared_ptr<Job> job, Job::Echo echo);

  /// Finds a detached job, and waits until it has started.
  asio::awaitable<std::shared_ptr<Job>> find(std::string name);

  /// Finds any command that `list` would show. Gives null for a call's command that has ended and
  /// left nothing running.
  std::shared_ptr<ChildProcess> find_process(const std::string& name);

  void remove(const std::string& name);
  std::vector<JobInfo> list() const;

  /// What each command uses that has any process.
  std::vector<CommandStats> usage() const;

  bool any_runs_detached() const;

  /// Calls `Cgroup::interrupt_waits` for each command that has a cgroup.
  void interrupt_waits() const;

  /// Whether any job is still recording output, is lossless and has unread output, or is due the
  /// SIGKILL of its `kill_after`.
  bool has_unfinished_job() const;

  /// The finished jobs, oldest first, without their output.
  std::vector<FinishedJob> finished();

  /// For an update, which must follow at once. It moves the jobs' output to the end of `file`.
  std::vector<SavedCommand> save(const Fd& file);

  /// Takes over a command of an earlier agent, and gives its job if it is one. The caller must
  /// `record` a job that has `unwritten`.
  std::shared_ptr<Job> adopt(const SavedCommand& saved, const Fd& file = {});

  /// Once this returns, an agent that follows this one will know of every command so far.
  asio::awaitable<void> flush_journal() { return journal_.flush(); }

  /// Kills and forgets the detached ones, and any that is still starting. The journal keeps them.
  void close();

 private:
  struct Entry {
    JobInfo info;
    std::uint64_t number;                   // In the order of starting.
    std::shared_ptr<ChildProcess> process;  // Null while it starts.
    std::shared_ptr<Job> job;               // Null if it belongs to a call.
    std::optional<RunningClock::Timer> expiry = {};
    bool survives_restart = false;  // Whether the next agent is to remember its name.
  };
  using Table = std::map<std::string, Entry>;

  std::string next_name(std::string_view kind);
  Entry& insert(const std::string& name, const methods::ExecParams& params,
                std::shared_ptr<Job> job);
  Entry& entry(const std::string& name);
  std::vector<const Entry*> entries_by_age() const;
  void keep_while_in_background(Entry entry);
  FinishedJob summarize(const Entry& entry);
  void note(const Entry& entry);
  void on_exit(const std::string& name);
  void forget_after(Entry& ended, Duration lifetime);
  void make_place();
  void forget(const std::string& name);

  asio::any_io_executor executor_;
  Launcher& launcher_;
  RunningClock clock_;
  JobMemory memory_;
  Journal& journal_;
  Table table_;

  // By number: the commands that have left `table_`, and whose trees may not yet be empty.
  std::map<std::uint64_t, Entry> left_behind_;
  std::string tag_;
  std::uint64_t named_ = 0;
  std::uint64_t inserted_ = 0;
  bool closed_ = false;
};

}  // namespace bellhop::agent::exec
