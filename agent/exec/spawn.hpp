#pragma once

#include "exec/plan.hpp"
#include "runtime/process.hpp"
#include "support/fd.hpp"
#include "support/time.hpp"

namespace bellhop::agent::exec {

/// A process that has just started, with the agent's ends of its pipes.
struct Child {
  pid_t pid = 0;
  Time started;
  Fd input;
  Fd output;  ///< Empty, as `errors` is then, if it shares the agent's.
  Fd errors;  ///< Empty if they are merged into the output.
};

/// Starts a process in a session of its own, or throws an error that names the program or the
/// directory, with `cmd` or `cwd` as its field.
///
/// It blocks until the child has called `execve`, which the workload can put off by stopping it.
/// So call it on a worker thread, where signals are blocked too, as `vfork` needs.
Child spawn(const Plan& plan, const Privileges& to_drop);

}  // namespace bellhop::agent::exec
