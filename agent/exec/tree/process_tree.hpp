#pragma once

#include "exec/tree/cgroup.hpp"
#include "exec/tree/leftover.hpp"
#include "exec/tree/oom_kill_counter.hpp"
#include "exec/tree/tree_killer.hpp"
#include "runtime/process_table.hpp"

#include <bellhop/methods/stats.hpp>

namespace bellhop::agent::exec {

/// A process, with what tells it from a later one that has the same pid.
struct KnownProcess {
  std::int32_t pid = 0;
  std::uint64_t started = 0;
};
BOOST_DESCRIBE_STRUCT(KnownProcess, (), (pid, started))

/// The state of a `ProcessTree`. It is part of `Handover`.
struct SavedTree {
  std::optional<std::string> cgroup;
  std::uint64_t oom_kills_at_start = 0;
  std::optional<std::uint64_t> leader_exited_at = {};  ///< In clock ticks since the boot.

  // Without a cgroup: the members when they were last noted, and the processor time last reported.
  std::vector<KnownProcess> members = {};
  std::uint64_t cpu_ms = 0;
};
BOOST_DESCRIBE_STRUCT(SavedTree, (),
                      (cgroup, oom_kills_at_start, leader_exited_at, members, cpu_ms))

/// A command's first process, the *leader*, with all that it has started: its cgroup if it has
/// one, and otherwise its session and their descendants. A tree can outlive its leader.
class ProcessTree {
 public:
  ProcessTree(pid_t leader, std::shared_ptr<Cgroup> cgroup, TreeKiller& killer,
              OomKillCounter& oom_kills, SavedTree state);

  SavedTree save() const;

  /// Null if the tree is a session.
  const std::shared_ptr<Cgroup>& cgroup() const { return cgroup_; }

  void on_leader_exit() { state_.leader_exited_at = ticks_since_boot(); }

  /// Without a cgroup, remembers the present members and returns them. They then stay in the tree
  /// even if they leave the session and lose their parents.
  const std::vector<KnownProcess>& note_members(ProcessTable& processes);

  /// The processes that have not exited.
  std::vector<pid_t> members(ProcessTable& processes) const;

  /// The number of `members`. Like a signal, it works when the agent is out of descriptors.
  std::size_t count_for_signal() const;

  void signal(int number) const;

  /// Gives false, and kills nothing, while the machine shuts down.
  bool kill() const;

  Leftover leftover() const;

  /// Ask once, for a command that seems to have died of SIGKILL.
  bool lost_a_process_to_oom() const;

  /// Without a cgroup, these are sums over the members, in which shared memory counts repeatedly.
  CommandUsage usage(ProcessTable& processes);

 private:
  bool has_leader() const { return !state_.leader_exited_at; }
  bool owns_session(ProcessTable& processes) const;
  std::vector<ProcessInfo> session_members_and_zombies(ProcessTable& processes) const;
  std::vector<ProcessInfo> session_members(ProcessTable& processes) const;

  pid_t leader_;
  std::shared_ptr<Cgroup> cgroup_;
  TreeKiller& killer_;
  OomKillCounter& oom_kills_;
  SavedTree state_;
  std::uint64_t cpu_ms_of_past_members_ = 0;
};

}  // namespace bellhop::agent::exec
