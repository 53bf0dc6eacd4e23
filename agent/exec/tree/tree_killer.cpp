#include "exec/tree/tree_killer.hpp"

#include "runtime/procfs.hpp"

#include <boost/asio/post.hpp>
#include <fmt/format.h>

#include <unistd.h>

#include <charconv>
#include <csignal>
#include <filesystem>
#include <sstream>
#include <vector>

namespace bellhop::agent::exec {
namespace {

/// Each round stops all that it finds, so only a tree that forks without rest needs a second.
constexpr int max_rounds = 16;

struct Process {
  pid_t pid = 0;
  pid_t parent = 0;
  pid_t session = 0;
};

std::vector<Process> list_processes() {
  namespace fs = std::filesystem;
  std::vector<Process> processes;
  std::error_code error;
  for (fs::directory_iterator entry("/proc", error), end; entry != end; entry.increment(error)) {
    Process process;
    const std::string name = entry->path().filename();
    if (std::from_chars(name.data(), name.data() + name.size(), process.pid).ec != std::errc()) {
      continue;
    }
    // "PID (NAME) STATE PARENT GROUP SESSION ...", where the process chooses its own NAME.
    const std::string stat = read_proc_file(fmt::format("/proc/{}/stat", name));
    std::istringstream fields(stat.substr(stat.rfind(')') + 1));
    char state = 0;
    pid_t group = 0;
    if (fields >> state >> process.parent >> group >> process.session) processes.push_back(process);
  }
  return processes;
}

/// Signals each member that is not yet among the `reached`, and says whether there was any.
bool signal_new_members(const std::unordered_set<pid_t>& leaders, int signal,
                        std::unordered_set<pid_t>& reached) {
  const std::vector<Process> processes = list_processes();
  const std::size_t before = reached.size();
  // Pids wrap around, so a child may be listed before its parent.
  for (std::size_t known = SIZE_MAX; known != reached.size();) {
    known = reached.size();
    for (const Process& process : processes) {
      // Where `vfork` is only a `fork`, as under TSan, a new leader may have no session yet.
      const bool member = leaders.contains(process.pid) || leaders.contains(process.session) ||
                          reached.contains(process.parent);
      // An earlier agent's command may be what started this agent.
      if (member && process.pid != ::getpid() && reached.insert(process.pid).second)
        ::kill(process.pid, signal);
    }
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
