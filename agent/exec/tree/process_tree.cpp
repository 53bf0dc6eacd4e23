#include "exec/tree/process_tree.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace bellhop::agent::exec {
namespace {

/// Pids take longer than this to wrap around, so a process that started this soon after a session
/// was last seen cannot belong to a later session of the same number.
constexpr std::uint64_t pid_reuse_seconds = 2;

}  // namespace

ProcessTree::ProcessTree(pid_t leader, std::shared_ptr<Cgroup> cgroup, TreeKiller& killer,
                         OomKillCounter& oom_kills, const SavedTree& saved)
    : leader_(leader),
      cgroup_(std::move(cgroup)),
      killer_(killer),
      oom_kills_(oom_kills),
      oom_kills_at_start_(saved.oom_kills_at_start),
      session_seen_at_(saved.session_seen_at) {}

SavedTree ProcessTree::save() const {
  return {leftover().cgroup, oom_kills_at_start_, session_seen_at_};
}

std::vector<ProcessInfo> ProcessTree::session_members(LazyProcessList& processes) const {
  std::vector<ProcessInfo> members = tree_members({leader_}, processes.get());
  std::erase_if(members, [](const ProcessInfo& process) { return process.has_exited; });
  if (has_leader()) return members;

  const std::uint64_t latest_start = *session_seen_at_ + pid_reuse_seconds * ticks_per_second();
  const auto proves_session = [&](const ProcessInfo& process) {
    return process.session == leader_ && process.started <= latest_start;
  };
  const bool pid_is_reused = std::ranges::count(members, leader_, &ProcessInfo::pid) > 0;
  if (pid_is_reused || std::ranges::none_of(members, proves_session)) members.clear();
  return members;
}

bool ProcessTree::session_has_ended() const {
  LazyProcessList processes;
  return !has_leader() && session_members(processes).empty();
}

std::vector<pid_t> ProcessTree::members(LazyProcessList& processes) const {
  if (cgroup_) return cgroup_->members();
  std::vector<pid_t> pids;
  for (const ProcessInfo& process : session_members(processes)) pids.push_back(process.pid);
  return pids;
}

void ProcessTree::signal(int number) const {
  killer_.spares().lend([&] {
    if (!cgroup_) {
      if (!session_has_ended()) TreeKiller::signal(leader_, number);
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
    } else if (!session_has_ended()) {
      killer_.kill(leader_);
    }
  });
  return true;
}

Leftover ProcessTree::leftover() const {
  return Leftover::of(leader_, cgroup_ ? std::optional(cgroup_->name()) : std::nullopt);
}

bool ProcessTree::lost_a_process_to_oom() const {
  if (const auto kills = cgroup_ ? cgroup_->oom_kills() : std::nullopt) return *kills > 0;
  return oom_kills_.claim(oom_kills_at_start_);
}

CommandUsage ProcessTree::usage(LazyProcessList& processes) const {
  const auto memory = cgroup_ ? cgroup_->number("memory.current") : std::nullopt;
  const auto tasks = cgroup_ ? cgroup_->number("pids.current") : std::nullopt;

  std::vector<ProcessInfo> summed;
  if (!cgroup_) {
    summed = session_members(processes);
  } else if (!memory || !tasks) {
    for (const pid_t pid : cgroup_->members()) {
      summed.push_back(read_process(pid).value_or(ProcessInfo()));
    }
  }
  ProcessInfo sum;
  for (const ProcessInfo& process : summed) {
    sum.cpu_time += process.cpu_time;
    sum.resident_pages += process.resident_pages;
    sum.threads += process.threads;
  }
  const auto page_bytes = static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
  return {
      .cpu_ms = cgroup_ ? cgroup_->cpu_ms() : sum.cpu_time * 1000 / ticks_per_second(),
      .memory_bytes = memory.value_or(sum.resident_pages * page_bytes),
      .pids = tasks.value_or(sum.threads),
  };
}

}  // namespace bellhop::agent::exec
