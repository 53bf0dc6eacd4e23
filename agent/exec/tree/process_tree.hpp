#pragma once

#include "exec/tree/cgroup.hpp"
#include "exec/tree/leftover.hpp"
#include "exec/tree/oom_kill_counter.hpp"
#include "exec/tree/tree_killer.hpp"

namespace bellhop::agent::exec {

/// A running command with all that it has started: its cgroup if it has one, and otherwise its
/// session and their descendants.
class ProcessTree {
 public:
  ProcessTree(pid_t leader, std::shared_ptr<Cgroup> cgroup, TreeKiller& killer,
              OomKillCounter& oom_kills, std::uint64_t oom_kills_at_start);

  void signal(int number) const;

  /// Gives false, and kills nothing, while the machine shuts down.
  bool kill() const;

  Leftover leftover() const;

  /// Ask once, for a command that seems to have died of SIGKILL.
  bool lost_a_process_to_oom() const;

  /// The processor time of every member, whether or not it was reaped. Zero without a cgroup.
  std::chrono::microseconds cpu_time() const;

 private:
  pid_t leader_;
  std::shared_ptr<Cgroup> cgroup_;
  TreeKiller& killer_;
  OomKillCounter& oom_kills_;
  std::uint64_t oom_kills_at_start_;
};

}  // namespace bellhop::agent::exec
