#pragma once

#include "exec/start/stdio_pipes.hpp"
#include "exec/tree/cgroup.hpp"
#include "runtime/privileges.hpp"
#include "support/time.hpp"

#include <atomic>

namespace bellhop::agent::exec {

/// A process that has just started.
struct Child {
  pid_t pid = 0;
  Time started;
  ParentEnds ends;
};

/// Starts a process in a session of its own, and in `cgroup` unless that is null. On failure it
/// throws an error that names the program, the directory or the user, with that param as its field.
///
/// It blocks until the child has called `execve`, which the workload can put off by stopping it.
/// So call it on a worker thread, where signals are blocked too, as `vfork` needs. Until then,
/// `starting` has the child's pid.
Child spawn(const SpawnSpec& spec, const Privileges& to_drop, const Cgroup* cgroup,
            std::atomic<pid_t>& starting);

}  // namespace bellhop::agent::exec
