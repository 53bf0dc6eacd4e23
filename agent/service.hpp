#pragma once

#include "startup/options.hpp"

namespace bellhop::agent {

/// Puts the agent together, serves until it is told to stop, and stops in order. Throws if it
/// cannot start. As a machine's PID 1 it never returns, but ends the VM.
void run_service(Options options, bool is_machine_init);

}  // namespace bellhop::agent
