#pragma once

#include <bellhop/registry.hpp>

namespace bellhop {

/// All of bellhop-agent, as the body of `main`, with `own` methods beside its usual ones. Their
/// names start with `x.`. Gives the exit status, except as a machine's PID 1, where it ends the VM.
///
/// It takes the process over: its signals, its umask, and the reaping of every child. Call it
/// before any thread starts.
int agent_main(int argc, char** argv, Registry own = Registry());

/// Whether this run only shows that the program could take over from an agent that still serves.
/// Then `main` must go on to `agent_main`, and should change nothing on its way.
bool is_update_trial();

}  // namespace bellhop
