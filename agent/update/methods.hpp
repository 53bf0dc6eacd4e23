#pragma once

#include <bellhop/registry.hpp>

namespace bellhop::agent {
class Lifecycle;
}

namespace bellhop::agent::exec {
class Launcher;
}

namespace bellhop::agent::machine {
class Freezer;
}

namespace bellhop::agent::update {

class Reexec;

/// The parts of the agent that an update uses. None is used until a call comes.
struct Dependencies {
  Lifecycle& lifecycle;
  exec::Launcher& launcher;
  const machine::Freezer& freezer;
  Reexec& reexec;
};

/// Adds the `update` group.
void add_methods(Registry& registry, const Dependencies& dependencies);

}  // namespace bellhop::agent::update
