#pragma once

#include <bellhop/registry.hpp>

namespace bellhop::agent {
class Lifecycle;
}

namespace bellhop::agent::exec {
class Jobs;
class Launcher;
class MainJob;
}  // namespace bellhop::agent::exec

namespace bellhop::agent::update {

class Reexec;

/// The parts of the agent that an update uses. None is used until a call comes.
struct Dependencies {
  Lifecycle& lifecycle;
  exec::Launcher& launcher;
  const exec::Jobs& jobs;
  const exec::MainJob& main_job;
  Reexec& reexec;
};

/// Adds the `update` group.
void add_methods(Registry& registry, const Dependencies& dependencies);

}  // namespace bellhop::agent::update
