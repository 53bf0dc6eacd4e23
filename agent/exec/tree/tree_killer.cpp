#include "exec/tree/tree_killer.hpp"

#include "runtime/process_table.hpp"

#include <boost/asio/post.hpp>

#include <algorithm>
#include <csignal>

namespace bellhop::agent::exec {
namespace {

/// Each round stops all that it finds, so only a tree that forks without rest needs a second.
constexpr int max_rounds = 16;

/// Signals each member that is not yet among the `reached`, and says whether there was any.
bool signal_new_members(const std::unordered_set<pid_t>& leaders, int signal,
                        std::unordered_set<pid_t>& reached) {
  ProcessTable processes;
  std::vector<pid_t> roots(reached.begin(), reached.end());
  for (const pid_t leader : leaders) {
    // Where `vfork` is only a `fork`, as under TSan, a new leader may have no session yet.
    roots.push_back(leader);
    std::ranges::copy(processes.session_members(leader), std::back_inserter(roots));
  }
  const std::size_t before = reached.size();
  for (const ProcessInfo& member : processes.with_descendants(std::move(roots))) {
    if (reached.insert(member.pid).second) ::kill(member.pid, signal);
  }
  return reached.size() > before;
}

}  // namespace

void TreeKiller::kill(pid_t leader) {
  // Stopped first, because the children of a process that dies can no longer be traced to it.
  ::kill(-leader, SIGSTOP);
  if (leaders_.empty()) asio::post(executor_, [this] { sweep(); });
  leaders_.insert(leader);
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
