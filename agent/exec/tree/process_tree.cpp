#include "exec/tree/process_tree.hpp"

#include <csignal>

namespace bellhop::agent::exec {

ProcessTree::ProcessTree(pid_t leader, std::shared_ptr<Cgroup> cgroup, TreeKiller& killer,
                         OomKillCounter& oom_kills, std::uint64_t oom_kills_at_start)
    : leader_(leader),
      cgroup_(std::move(cgroup)),
      killer_(killer),
      oom_kills_(oom_kills),
      oom_kills_at_start_(oom_kills_at_start) {}

void ProcessTree::signal(int number) const {
  killer_.spares().lend([&] {
    if (!cgroup_) {
      TreeKiller::signal(leader_, number);
      return;
    }
    if (number == SIGKILL) {
      cgroup_->kill();  // A list of the members would miss those that are forked meanwhile.
    } else {
      for (const pid_t pid : cgroup_->members()) {
        if (pid != leader_) ::kill(pid, number);
      }
    }
    ::kill(leader_, number);  // Root can move itself out of a cgroup.
  });
}

bool ProcessTree::kill() const {
  if (!killer_.is_enabled()) return false;
  if (cgroup_) {
    killer_.spares().lend([this] { cgroup_->kill(); });
    ::kill(-leader_, SIGKILL);
  } else {
    killer_.kill(leader_);
  }
  return true;
}

Leftover ProcessTree::leftover() const {
  return Leftover::of(leader_, cgroup_ ? std::optional(cgroup_->name()) : std::nullopt);
}

bool ProcessTree::lost_a_process_to_oom() const {
  if (const auto kills = cgroup_ ? cgroup_->oom_kills() : std::nullopt) return *kills > 0;
  return oom_kills_.claim(oom_kills_at_start_);
}

std::chrono::microseconds ProcessTree::cpu_time() const {
  return std::chrono::microseconds(cgroup_ ? cgroup_->cpu_microseconds() : 0);
}

}  // namespace bellhop::agent::exec
