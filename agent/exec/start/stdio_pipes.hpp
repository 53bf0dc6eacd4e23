#pragma once

#include "exec/io/terminal.hpp"
#include "exec/start/spawn_spec.hpp"

#include <array>

namespace bellhop::agent::exec {

/// The agent's ends of a command's standard streams.
struct ParentEnds {
  Fd input;
  Fd output;  ///< Empty, as `errors` is then, if it shares the agent's.
  Fd errors;  ///< Empty if they are merged into the output.
  std::optional<Pty> terminal;
};

/// Creates the pipes or the terminal for a command's standard streams, and holds both ends until it
/// has started.
struct StdioPipes {
  ParentEnds ours;
  std::array<Fd, 3> theirs;
};

StdioPipes make_stdio_pipes(const SpawnSpec& spec);

}  // namespace bellhop::agent::exec
