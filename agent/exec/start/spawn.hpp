#pragma once

#include "exec/start/stdio_pipes.hpp"
#include "exec/tree/cgroup.hpp"
#include "runtime/privileges.hpp"
#include "support/time.hpp"

#include <atomic>

namespace bellhop::agent::exec {

/// The result of `spawn`: a running process, and the means to talk to it.
struct Child {
  pid_t pid = 0;
  Time started;
  ParentEnds stdio;  ///< The agent's ends of its standard input, output and error.
};

/// Starts a process in a session of its own, and in `cgroup` unless that is null. It throws
/// `Error`. If the program, the directory or the user is at fault, `Error::field` names that
/// request param.
///
/// It blocks until the child has called `execve`, and the workload can delay that by sending the
/// child SIGSTOP. So call it on a worker thread, where signals are blocked too, as `vfork` needs.
/// While it blocks, `starting` holds the child's pid, so that another thread can signal the child.
Child spawn(const SpawnSpec& spec, const Privileges& to_drop, const Cgroup* cgroup,
            std::atomic<pid_t>& starting);

}  // namespace bellhop::agent::exec
