#pragma once

#include "exec/jobs/job.hpp"
#include "exec/jobs/job_memory.hpp"
#include "exec/jobs/journal.hpp"
#include "exec/process/launcher.hpp"

#include <map>

namespace bellhop::agent::exec {

/// Every command by name: those that belong to a call, and the detached ones.
class Jobs {
 public:
  /// A call's hold on its command. However the call ends, the command does not outlive it.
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

  /// Starts a detached one, unless the name is known. Cancelling it stops nothing.
  asio::awaitable<methods::StartResult> start(const methods::StartParams& params);

  /// The first step of `start`, for a name that is free.
  asio::awaitable<std::shared_ptr<Job>> add(std::string name, const methods::StartParams& params,
                                            Output output);

  /// The second. With an `echo`, the output of children that the job leaves is the caller's to
  /// read.
  asio::awaitable<void> record(std::shared_ptr<Job> job, Job::Echo echo);

  /// A detached one, once it has started.
  asio::awaitable<std::shared_ptr<Job>> find(std::string name);

  /// One of either kind. Null for a call's command that has ended and is forgotten.
  std::shared_ptr<ChildProcess> find_process(const std::string& name);

  void remove(const std::string& name);
  std::vector<JobInfo> list() const;

  bool any_runs_detached() const;

  /// Throws `busy` if any has yet to end, or to deliver output that was promised.
  void require_all_finished() const;

  /// For an update, oldest first.
  std::vector<FinishedJob> finished();

  /// Takes up a job of an earlier agent's.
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
