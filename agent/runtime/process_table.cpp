#include "runtime/process_table.hpp"

#include "os/posix.hpp"
#include "runtime/procfs.hpp"
#include "support/number.hpp"
#include "support/words.hpp"

#include <fmt/format.h>

#include <unistd.h>

#include <climits>
#include <ctime>
#include <unordered_set>
#include <utility>

namespace bellhop::agent {

std::optional<ProcessInfo> read_process(pid_t pid) {
  // "PID (NAME) STATE ...", where the process chooses its own NAME.
  const std::string stat = read_proc_file(fmt::format("/proc/{}/stat", pid));
  const auto fields = words_of(std::string_view(stat).substr(stat.rfind(')') + 1));
  if (fields.size() < 22) return std::nullopt;

  // The fields are numbered as in proc(5).
  const auto field = [&](std::size_t number) {
    return parse_number<std::uint64_t>(fields[number - 3]).value_or(0);
  };
  return ProcessInfo{
      .pid = pid,
      .parent = static_cast<pid_t>(field(4)),
      .session = static_cast<pid_t>(field(6)),
      .has_exited = fields[0] == "Z" && field(20) <= 1,  // Other threads can outlive the first.
      .started = field(22),
      .cpu_time = field(14) + field(15) + field(16) + field(17),
      .threads = field(20),
      .resident_pages = field(24),
  };
}

bool ProcessTable::load() {
  if (std::exchange(is_loaded_, true)) return is_complete_;
  // An earlier agent's command may be what started this agent, which is not to signal itself.
  const pid_t own_pid = ::getpid();
  errno = 0;
  for (const std::string& name : list_proc_directory("/proc")) {
    const auto pid = static_cast<pid_t>(parse_number<unsigned>(name, INT_MAX).value_or(0));
    const auto process = pid != 0 && pid != own_pid ? read_process(pid) : std::nullopt;
    if (is_out_of_descriptors(errno)) is_complete_ = false;
    if (!process) continue;
    by_pid_.emplace(pid, *process);
    by_session_[process->session].push_back(pid);
    by_parent_[process->parent].push_back(pid);
  }
  if (is_out_of_descriptors(errno)) is_complete_ = false;
  return is_complete_;
}

const ProcessInfo* ProcessTable::find(pid_t pid) {
  load();
  const auto found = by_pid_.find(pid);
  return found == by_pid_.end() ? nullptr : &found->second;
}

std::vector<pid_t> ProcessTable::session_members(pid_t session) {
  load();
  return by_session_[session];
}

std::vector<ProcessInfo> ProcessTable::with_descendants(std::vector<pid_t> roots) {
  std::vector<ProcessInfo> processes;
  std::unordered_set<pid_t> seen;
  for (std::size_t next = 0; next < roots.size(); ++next) {
    const ProcessInfo* process = find(roots[next]);
    if (process == nullptr || !seen.insert(process->pid).second) continue;
    processes.push_back(*process);
    const std::vector<pid_t>& children = by_parent_[process->pid];
    roots.insert(roots.end(), children.begin(), children.end());
  }
  return processes;
}

std::uint64_t ticks_since_boot() {
  timespec now{};
  ::clock_gettime(CLOCK_BOOTTIME, &now);
  return static_cast<std::uint64_t>(now.tv_sec) * ticks_per_second() +
         static_cast<std::uint64_t>(now.tv_nsec) * ticks_per_second() / 1'000'000'000;
}

std::uint64_t ticks_per_second() { return static_cast<std::uint64_t>(::sysconf(_SC_CLK_TCK)); }

}  // namespace bellhop::agent
