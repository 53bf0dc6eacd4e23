#pragma once

#include "runtime/warnings.hpp"
#include "startup/options.hpp"

#include <bellhop/registry.hpp>

namespace bellhop::agent {

/// Puts the agent together, serves until it is told to stop, and stops in order. Throws if it
/// cannot start. As a machine's PID 1 it never returns, but ends the VM. A trial takes only the
/// first step.
void run_service(Invocation& invocation, Options options, Warnings& warnings, Registry own);

}  // namespace bellhop::agent
