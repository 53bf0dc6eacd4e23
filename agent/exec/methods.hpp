#pragma once

#include <bellhop/registry.hpp>

namespace bellhop::agent::exec {

class Launcher;

/// Adds the `exec` group.
void add_methods(Registry& registry, Launcher& launcher);

}  // namespace bellhop::agent::exec
