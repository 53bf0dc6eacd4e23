#pragma once

#include "exec/io/terminal.hpp"
#include "exec/start/plan.hpp"

#include <array>

namespace bellhop::agent::exec {

/// The agent's ends of a command's standard streams.
struct Ends {
  Fd input;
  Fd output;  ///< Empty, as `errors` is then, if it shares the agent's.
  Fd errors;  ///< Empty if they are merged into the output.
  std::optional<Pty> terminal;
};

/// Pipes or a terminal, before the command starts.
struct Wiring {
  Ends ours;
  std::array<Fd, 3> theirs;
};

Wiring make_wiring(const Plan& plan);

}  // namespace bellhop::agent::exec
