#pragma once

#include <string>
#include <vector>

/// The setup that a machine's PID 1 does before anything else runs.
namespace bellhop::agent::machine {

/// Whether this is PID 1 of the first PID namespace, and so not of a container. If it is,
/// Ctrl-Alt-Del reaches it as SIGINT from now on.
bool claim_init();

/// Mounts what is missing, opens the console, brings loopback up and raises this process's limits.
/// A failure of PID 1 would end the machine, so it goes on after each, and returns them as
/// warnings.
std::vector<std::string> boot();

}  // namespace bellhop::agent::machine
