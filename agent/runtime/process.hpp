#pragma once

#include "support/fd.hpp"

#include <sys/resource.h>

namespace bellhop::agent {

/// What the agent has and its commands must not inherit.
struct Privileges {
  /// The soft limit before the agent raised it. A program that uses `select` needs a low one.
  rlim_t usual_descriptors = RLIM_INFINITY;

  /// Open if the agent is protected from the OOM killer, for each command to give that up through.
  Fd proc_for_oom_score;
};

/// Undoes what the process inherited that would change how it, or its commands, behave.
void prepare_process();

/// Raises the descriptor limit, and notes what commands will have to give up.
Privileges take_privileges();

/// Lowers that limit again, or the agent's successor would take it for the usual one.
void give_back(const Privileges& privileges);

}  // namespace bellhop::agent
