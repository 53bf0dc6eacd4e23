#pragma once

#include "exec/tree/cgroup.hpp"
#include "exec/tree/leftover.hpp"
#include "exec/tree/oom_kill_counter.hpp"
#include "exec/tree/tree_killer.hpp"
#include "runtime/process_list.hpp"

#include <bellhop/methods/stats.hpp>

namespace bellhop::agent::exec {

/// What an update passes on of a `ProcessTree`. It is part of `Handover`.
struct SavedTree {
  std::optional<std::string> cgroup;
  std::uint64_t oom_kills_at_start = 0;

  /// Once the first process has exited: when its session was last known to exist, in clock ticks.
  std::optional<std::uint64_t> session_seen_at = {};
};
BOOST_DESCRIBE_STRUCT(SavedTree, (), (cgroup, oom_kills_at_start, session_seen_at))

/// A command's first process, the *leader*, with all that it has started: its cgroup if it has
/// one, and otherwise its session and their descendants. A tree can outlive its leader.
class ProcessTree {
 public:
  ProcessTree(pid_t leader, std::shared_ptr<Cgroup> cgroup, TreeKiller& killer,
              OomKillCounter& oom_kills, const SavedTree& saved);

  SavedTree save() const;

  /// Null if the tree is a session.
  const std::shared_ptr<Cgroup>& cgroup() const { return cgroup_; }

  /// Call it when the leader has exited, and whenever another member is known to have lived until
  /// now. Once a session is empty, the kernel may give its number to another, whose members then
  /// all start later than this.
  void note_member_exit() { session_seen_at_ = ticks_since_boot(); }

  /// The processes that have not exited.
  std::vector<pid_t> members(LazyProcessList& processes) const;

  void signal(int number) const;

  /// Gives false, and kills nothing, while the machine shuts down.
  bool kill() const;

  Leftover leftover() const;

  /// Ask once, for a command that seems to have died of SIGKILL.
  bool lost_a_process_to_oom() const;

  /// Without a cgroup, these are sums over the members, in which shared memory counts repeatedly.
  CommandUsage usage(LazyProcessList& processes) const;

 private:
  bool has_leader() const { return !session_seen_at_; }
  bool session_has_ended() const;
  std::vector<ProcessInfo> session_members(LazyProcessList& processes) const;

  pid_t leader_;
  std::shared_ptr<Cgroup> cgroup_;
  TreeKiller& killer_;
  OomKillCounter& oom_kills_;
  std::uint64_t oom_kills_at_start_;
  std::optional<std::uint64_t> session_seen_at_;
};

}  // namespace bellhop::agent::exec
