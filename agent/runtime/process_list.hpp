#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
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

/// Empty without /proc.
std::vector<ProcessInfo> list_processes();

/// Lists the processes when first asked, so that several users share one pass over /proc.
class LazyProcessList {
 public:
  const std::vector<ProcessInfo>& get() {
    if (!list_) list_ = list_processes();
    return *list_;
  }

 private:
  std::optional<std::vector<ProcessInfo>> list_;
};

/// The present, on the scale of `ProcessInfo::started`.
std::uint64_t ticks_since_boot();

std::uint64_t ticks_per_second();

}  // namespace bellhop::agent
