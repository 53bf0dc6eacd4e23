#pragma once

#include "machine/identity.hpp"

#include <bellhop/server.hpp>

namespace bellhop::agent {
class Lifecycle;
}

namespace bellhop::agent::exec {
class Launcher;
}

namespace bellhop::agent::machine {

/// Adds the `machine` group. `server` is not used until a call comes.
void add_methods(Registry& registry, Server& server, Lifecycle& lifecycle, exec::Launcher& launcher,
                 Identity& identity, bool is_machine_init);

}  // namespace bellhop::agent::machine
