#include "exec/tree/process_tree.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace bellhop::agent::exec {
namespace {

/// Pids take longer than this to wrap around.
constexpr std::uint64_t pid_reuse_seconds = 2;

const ProcessInfo* find_known(ProcessTable& processes, const KnownProcess& known) {
  const ProcessInfo* process = processes.find(known.pid);
  return process != nullptr && process->started == known.started ? process : nullptr;
}

}  // namespace

ProcessTree::ProcessTree(pid_t leader, std::shared_ptr<Cgroup> cgroup, TreeKiller& killer,
                         OomKillCounter& oom_kills, SavedTree state)
    : leader_(leader),
      cgroup_(std::move(cgroup)),
      killer_(killer),
      oom_kills_(oom_kills),
      state_(std::move(state)) {}

SavedTree ProcessTree::save() const {
  SavedTree saved = state_;
  saved.cgroup = leftover().cgroup;
  return saved;
}

/// Once a session is empty, the kernel may give its number to another. So after the leader's exit,
/// the session counts only with a member that is known, or that started too early for another.
bool ProcessTree::owns_session(ProcessTable& processes) const {
  if (has_leader()) return true;
  if (processes.find(leader_) != nullptr) return false;
  const std::uint64_t latest_start =
      *state_.leader_exited_at + pid_reuse_seconds * ticks_per_second();
  const auto started_early = [&](pid_t pid) {
    return processes.find(pid)->started <= latest_start;
  };
  const auto is_in_session = [&](const KnownProcess& known) {
    const ProcessInfo* process = find_known(processes, known);
    return process != nullptr && process->session == leader_;
  };
  return std::ranges::any_of(processes.session_members(leader_), started_early) ||
         std::ranges::any_of(state_.members, is_in_session);
}

std::vector<ProcessInfo> ProcessTree::session_members_and_zombies(ProcessTable& processes) const {
  std::vector<pid_t> roots;
  if (owns_session(processes)) roots = processes.session_members(leader_);
  if (has_leader()) roots.push_back(leader_);  // Under TSan, it may have no session yet.
  for (const KnownProcess& known : state_.members) {
    if (find_known(processes, known) != nullptr) roots.push_back(known.pid);
  }
  return processes.with_descendants(std::move(roots));
}

std::vector<ProcessInfo> ProcessTree::session_members(ProcessTable& processes) const {
  std::vector<ProcessInfo> members = session_members_and_zombies(processes);
  std::erase_if(members, [](const ProcessInfo& process) { return process.has_exited; });
  return members;
}

const std::vector<KnownProcess>& ProcessTree::note_members(ProcessTable& processes) {
  if (cgroup_) return state_.members;
  const std::vector<ProcessInfo> members = session_members(processes);
  state_.members.clear();
  for (const ProcessInfo& member : members) state_.members.push_back({member.pid, member.started});
  return state_.members;
}

std::vector<pid_t> ProcessTree::members(ProcessTable& processes) const {
  if (cgroup_) return cgroup_->members();
  std::vector<pid_t> pids;
  for (const ProcessInfo& process : session_members(processes)) pids.push_back(process.pid);
  return pids;
}

std::size_t ProcessTree::count_for_signal() const {
  std::size_t count = 0;
  killer_.spares().lend([&] {
    ProcessTable processes;
    count = members(processes).size();
  });
  return count;
}

void ProcessTree::signal(int number) const {
  killer_.spares().lend([&] {
    if (!cgroup_) {
      ProcessTable processes;
      const std::vector<pid_t> pids = members(processes);
      for (const pid_t pid : pids) ::kill(pid, number);
      if (pids.empty() && has_leader()) ::kill(-leader_, number);  // All that works without /proc.
      return;
    }
    if (number == SIGKILL) {
      cgroup_->kill();  // A list of the members would miss those that are forked meanwhile.
    } else {
      for (const pid_t pid : cgroup_->members()) {
        if (pid != leader_ || !has_leader()) ::kill(pid, number);
      }
    }
    if (has_leader()) ::kill(leader_, number);  // Root can move itself out of a cgroup.
  });
}

bool ProcessTree::kill() const {
  if (!killer_.is_enabled()) return false;
  killer_.spares().lend([this] {
    if (cgroup_) {
      cgroup_->kill();
      if (has_leader()) ::kill(-leader_, SIGKILL);
      return;
    }
    if (has_leader()) killer_.kill(leader_);
    if (has_leader() && state_.members.empty()) return;
    ProcessTable processes;
    for (const pid_t pid : members(processes)) killer_.kill(pid);
  });
  return true;
}

Leftover ProcessTree::leftover() const {
  return Leftover::of(leader_, cgroup_ ? std::optional(cgroup_->name()) : std::nullopt);
}

bool ProcessTree::lost_a_process_to_oom() const {
  if (const auto kills = cgroup_ ? cgroup_->oom_kills() : std::nullopt) return *kills > 0;
  return oom_kills_.claim(state_.oom_kills_at_start);
}

CommandUsage ProcessTree::usage(ProcessTable& processes) {
  const auto memory = cgroup_ ? cgroup_->number("memory.current") : std::nullopt;
  const auto tasks = cgroup_ ? cgroup_->number("pids.current") : std::nullopt;

  std::vector<ProcessInfo> summed;
  if (!cgroup_) {
    summed = session_members_and_zombies(processes);  // A zombie's time is not yet its parent's.
  } else if (!memory || !tasks) {
    for (const pid_t pid : cgroup_->members()) {
      summed.push_back(read_process(pid).value_or(ProcessInfo()));
    }
  }
  ProcessInfo sum;
  for (const ProcessInfo& process : summed) {
    sum.cpu_time += process.cpu_time;
    sum.resident_pages += process.resident_pages;
    if (!process.has_exited) sum.threads += process.threads;
  }
  // The sum falls when a member exits that no other member reaps, but a total must not.
  const std::uint64_t summed_ms = sum.cpu_time * 1000 / ticks_per_second();
  state_.cpu_ms = std::max(state_.cpu_ms, summed_ms + cpu_ms_of_past_members_);
  cpu_ms_of_past_members_ = state_.cpu_ms - summed_ms;

  const auto page_bytes = static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
  return {
      .cpu_ms = cgroup_ ? cgroup_->cpu_ms() : state_.cpu_ms,
      .memory_bytes = memory.value_or(sum.resident_pages * page_bytes),
      .pids = tasks.value_or(sum.threads),
  };
}

}  // namespace bellhop::agent::exec
