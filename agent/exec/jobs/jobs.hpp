#pragma once

#include "exec/jobs/job.hpp"
#include "exec/jobs/job_memory.hpp"
#include "exec/jobs/journal.hpp"
#include "exec/process/launcher.hpp"

#include <map>

namespace bellhop::agent::exec {

/// The table of the agent's commands, by name. It has the detached jobs, and the commands that
/// belong to a running call.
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

  /// Finds a job or a call's command. Gives null for a call's command that has ended and been
  /// removed.
  std::shared_ptr<ChildProcess> find_process(const std::string& name);

  void remove(const std::string& name);
  std::vector<JobInfo> list() const;

  bool any_runs_detached() const;

  /// Throws `busy` if any command is running, or a lossless job has unread output.
  void require_all_finished() const;

  /// The finished jobs, oldest first, to hand over in an update.
  std::vector<FinishedJob> finished();

  /// Adds a job that finished under an earlier agent.
  void adopt(const FinishedJob& summary, Reaper& reaper);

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
  std::string tag_;
  std::uint64_t named_ = 0;
  std::uint64_t inserted_ = 0;
  bool closed_ = false;
};

}  // namespace bellhop::agent::exec
