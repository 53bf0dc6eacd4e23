#pragma once

#include <string>
#include <vector>

/// What a machine's PID 1 owes it before anything else runs.
namespace bellhop::agent::machine {

/// Whether this is PID 1 of the first PID namespace, and so not of a container. If it is,
/// Ctrl-Alt-Del reaches it as SIGINT from now on.
bool claim_init();

/// Mounts what is missing, opens the console, brings loopback up and raises this process's limits.
/// None of that is worth the machine, so it goes on after a failure, and gives each as a warning.
std::vector<std::string> boot();

}  // namespace bellhop::agent::machine
