#pragma once

#include <bellhop/server.hpp>

namespace bellhop::agent {
class Warnings;
}

namespace bellhop::agent::machine {
class Freezer;
}

namespace bellhop::agent::exec {
class Launcher;
}

namespace bellhop::agent::status {

class DiskStatus;

/// The parts of the agent that the report reads. None is used until a call comes.
struct Sources {
  Server& server;
  exec::Launcher& launcher;
  DiskStatus& disk;
  const machine::Freezer& freezer;
  const Warnings& warnings;
  bool listener_is_auto_selected;
};

/// Adds `version` and `status`.
void add_methods(Registry& registry, const Sources& sources);

}  // namespace bellhop::agent::status
