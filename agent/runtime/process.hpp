#pragma once

#include <sys/resource.h>

namespace bellhop::agent {

/// What the agent has and its commands must not inherit.
struct Privileges {
  /// The soft limit before the agent raised it. A program that uses `select` needs a low one.
  rlim_t usual_descriptors = RLIM_INFINITY;
  bool oom_protection = false;
};

/// Undoes what the process inherited that would change how it, or its commands, behave, and raises
/// its descriptor limit.
Privileges prepare_process();

}  // namespace bellhop::agent
