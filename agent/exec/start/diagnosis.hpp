#pragma once

#include "exec/start/spawn_spec.hpp"

#include <bellhop/error.hpp>

namespace bellhop::agent::exec {

/// The error for a program that `execve` refused with the `errno` `number`. It can block.
///
/// The kernel gives ENOENT for a missing interpreter as for a missing program, and ENOEXEC for any
/// file that it does not understand. So for those two, this looks at the file.
Error diagnose_start(const SpawnSpec& spec, int number);

}  // namespace bellhop::agent::exec
