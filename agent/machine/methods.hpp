#pragma once

#include "machine/identity.hpp"

#include <bellhop/server.hpp>

namespace bellhop::agent {
class Lifecycle;
class Warnings;
}  // namespace bellhop::agent

namespace bellhop::agent::exec {
class Launcher;
}

namespace bellhop::agent::machine {

class Freezer;

/// The parts of the agent that the group uses. Only `identity` is used before a call comes.
struct Dependencies {
  Server& server;
  Lifecycle& lifecycle;
  exec::Launcher& launcher;
  Identity& identity;
  Freezer& freezer;
  Warnings& warnings;
  bool is_machine_init;
};

/// Adds the `machine` group.
void add_methods(Registry& registry, const Dependencies& dependencies);

}  // namespace bellhop::agent::machine
