#pragma once

#include "runtime/warnings.hpp"
#include "startup/options.hpp"

namespace bellhop::agent::boot {

/// Boots the machine, after `set_up_basics`: the root, its overlay, fstab, the hostname and the
/// network. It reads the options along the way, since the config file may be on any of those file
/// systems, and gives them as `parse_options` does.
///
/// A step that the user asked for throws if it fails, and any other adds a warning.
std::optional<Options> boot_machine(Invocation& invocation, Warnings& warnings);

}  // namespace bellhop::agent::boot
