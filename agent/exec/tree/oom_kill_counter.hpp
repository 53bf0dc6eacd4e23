#pragma once

#include "runtime/procfs.hpp"

#include <algorithm>

namespace bellhop::agent::exec {

/// Tells who died of the OOM killer where no cgroup does. The kernel counts its victims for the
/// whole machine without naming them, so each is put down to one command at most.
class OomKillCounter {
 public:
  static std::uint64_t count() { return machine_oom_kills().value_or(0); }

  /// For a command that died of SIGKILL: whether any victim since its start is not accounted for.
  bool claim(std::uint64_t count_at_start) {
    const std::uint64_t explained = std::max(claimed_, count_at_start);
    if (count() <= explained) return false;
    claimed_ = explained + 1;
    return true;
  }

 private:
  std::uint64_t claimed_ = 0;
};

}  // namespace bellhop::agent::exec
