#pragma once

#include <string>
#include <vector>

/// What a machine's PID 1 sets up first, whatever its options are.

namespace bellhop::agent::boot {

/// Whether this is PID 1 of the first PID namespace, and so not of a container. If it is,
/// Ctrl-Alt-Del reaches it as SIGINT from now on.
bool claim_init();

// A failure of PID 1 would end the machine, so these two go on after each failure. They give the
// messages, since there may not yet be a console to write them to.

/// Mounts whichever of /proc, /sys, /dev, /run and those below them is missing.
std::vector<std::string> mount_kernel_file_systems();

/// Does that, loads the drivers, opens the console, brings loopback up and raises this process's
/// limits.
std::vector<std::string> set_up_basics();

}  // namespace bellhop::agent::boot
