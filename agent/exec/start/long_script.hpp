#pragma once

#include "exec/start/spawn_spec.hpp"

namespace bellhop::agent::exec {

/// Lets a shell's `-c` take a script that is longer than Linux lets one argument be.
///
/// The script is cut into variables, and the argument becomes a command that unsets them and
/// evaluates them joined. Standard input and the script's own arguments stay as they were.
void move_long_script_to_environment(SpawnSpec& spec);

}  // namespace bellhop::agent::exec
