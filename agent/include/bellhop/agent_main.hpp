#pragma once

#include <bellhop/registry.hpp>

namespace bellhop {

/// All of bellhop-agent, as the body of `main`, with `own` methods beside its usual ones. Their
/// names start with `x.`. Gives the exit status, except as a machine's PID 1, where it ends the VM.
///
/// It takes the process over: its signals, its umask, and the reaping of every child. Call it
/// before any thread starts. An update runs `main` once more as a trial, while the old agent still
/// serves.
int agent_main(int argc, char** argv, Registry own = Registry());

}  // namespace bellhop
