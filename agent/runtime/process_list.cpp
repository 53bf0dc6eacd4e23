#include "runtime/process_list.hpp"

#include "runtime/procfs.hpp"
#include "support/number.hpp"
#include "support/words.hpp"

#include <fmt/format.h>

#include <unistd.h>

#include <climits>
#include <ctime>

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

std::vector<ProcessInfo> list_processes() {
  std::vector<ProcessInfo> processes;
  for (const std::string& name : list_proc_directory("/proc")) {
    const auto pid = parse_number<unsigned>(name, INT_MAX);
    if (!pid) continue;
    if (const auto process = read_process(static_cast<pid_t>(*pid))) processes.push_back(*process);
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
