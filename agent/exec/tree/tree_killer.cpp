#include "exec/tree/tree_killer.hpp"

#include <boost/asio/post.hpp>

#include <unistd.h>

#include <csignal>

namespace bellhop::agent::exec {
namespace {

/// Each round stops all that it finds, so only a tree that forks without rest needs a second.
constexpr int max_rounds = 16;

/// Signals each member that is not yet among the `reached`, and says whether there was any.
bool signal_new_members(const std::unordered_set<pid_t>& leaders, int signal,
                        std::unordered_set<pid_t>& reached) {
  const std::size_t before = reached.size();
  for (const ProcessInfo& member : tree_members(leaders, list_processes(), reached)) {
    if (reached.insert(member.pid).second) ::kill(member.pid, signal);
  }
  return reached.size() > before;
}

}  // namespace

std::vector<ProcessInfo> tree_members(const std::unordered_set<pid_t>& leaders,
                                      const std::vector<ProcessInfo>& processes,
                                      std::unordered_set<pid_t> known) {
  const pid_t own_pid = ::getpid();
  std::vector<ProcessInfo> members;
  // Pids wrap around, so a child may be listed before its parent.
  for (std::size_t before = SIZE_MAX; before != members.size();) {
    before = members.size();
    for (const ProcessInfo& process : processes) {
      // Where `vfork` is only a `fork`, as under TSan, a new leader may have no session yet.
      const bool is_member = leaders.contains(process.pid) || leaders.contains(process.session) ||
                             known.contains(process.parent);
      // An earlier agent's command may be what started this agent.
      if (is_member && process.pid != own_pid && known.insert(process.pid).second) {
        members.push_back(process);
      }
    }
  }
  return members;
}

void TreeKiller::kill(pid_t leader) {
  // Stopped first, because the children of a process that dies can no longer be traced to it.
  ::kill(-leader, SIGSTOP);
  if (leaders_.empty()) asio::post(executor_, [this] { sweep(); });
  leaders_.insert(leader);
}

void TreeKiller::signal(pid_t leader, int number) {
  std::unordered_set<pid_t> reached;
  if (!signal_new_members({leader}, number, reached)) ::kill(-leader, number);
}

void TreeKiller::sweep() {
  const std::unordered_set<pid_t> leaders = std::exchange(leaders_, {});
  if (leaders.empty()) return;
  std::unordered_set<pid_t> to_kill;
  spares_.lend([&] {
    for (int round = 0; round < max_rounds && signal_new_members(leaders, SIGSTOP, to_kill);
         ++round) {
    }
  });
  for (const pid_t pid : to_kill) ::kill(pid, SIGKILL);
  for (const pid_t leader : leaders) ::kill(-leader, SIGKILL);  // All that works without /proc.
}

}  // namespace bellhop::agent::exec
