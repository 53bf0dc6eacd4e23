#pragma once

#include "os/fd.hpp"

#include <sys/resource.h>

namespace bellhop::agent {

/// What the agent has and its commands must not inherit.
struct Privileges {
  /// The soft limit before the agent raised it. A program that uses `select` needs a low one.
  rlim_t original_descriptor_limit = RLIM_INFINITY;

  /// Open if the agent is protected from the OOM killer, for each command to give that up through.
  Fd proc_for_oom_score;

  /// The OOM killer ends all that share its victim's memory, protected or not, but for the
  /// machine's init. It passes over a child of `vfork`, yet not in the midst of its `execve`.
  bool may_share_memory = true;
};

/// Raises the descriptor limit, and notes what commands will have to give up.
Privileges take_privileges(bool is_machine_init);

/// Before any `execve`, so it makes system calls only. Gives false if one fails.
bool lower_descriptor_limit(const Privileges& privileges);

}  // namespace bellhop::agent
