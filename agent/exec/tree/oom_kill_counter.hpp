#pragma once

#include "runtime/procfs.hpp"

#include <algorithm>

namespace bellhop::agent::exec {

/// Guesses whether the OOM killer ended a command that has no cgroup. The kernel only counts its
/// kills for the whole machine, so each kill is attributed to at most one command.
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
