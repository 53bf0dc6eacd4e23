#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

namespace bellhop::agent {

/// What /proc/PID/stat says of a process. Times are in clock ticks.
struct ProcessInfo {
  pid_t pid = 0;
  pid_t parent = 0;
  pid_t session = 0;
  bool has_exited = false;     ///< It only waits to be reaped.
  std::uint64_t started = 0;   ///< Since the boot.
  std::uint64_t cpu_time = 0;  ///< With that of the children that it has reaped.
  std::uint64_t threads = 0;
  std::uint64_t resident_pages = 0;
};

/// Nothing if there is no such process.
std::optional<ProcessInfo> read_process(pid_t pid);

/// All processes but this one, with indexes. It reads /proc when it is first asked, so that several
/// users share one pass. Without /proc it is empty.
class ProcessTable {
 public:
  /// Gives false if it lacks some processes, because no descriptor was free to read them.
  bool load();

  /// Null if there is no such process.
  const ProcessInfo* find(pid_t pid);

  std::vector<pid_t> session_members(pid_t session);

  /// Those of `roots` that exist, and all their descendants, each once.
  std::vector<ProcessInfo> with_descendants(std::vector<pid_t> roots);

 private:
  bool is_loaded_ = false;
  bool is_complete_ = true;
  std::unordered_map<pid_t, ProcessInfo> by_pid_;
  std::unordered_map<pid_t, std::vector<pid_t>> by_session_;
  std::unordered_map<pid_t, std::vector<pid_t>> by_parent_;
};

/// The present, on the scale of `ProcessInfo::started`.
std::uint64_t ticks_since_boot();

std::uint64_t ticks_per_second();

}  // namespace bellhop::agent
