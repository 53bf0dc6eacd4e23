#pragma once

#include "os/fd.hpp"

#include <optional>

namespace bellhop::agent {

/// Resets the inherited state, such as signal handling, that would change how the agent or its
/// commands behave.
void prepare_process();

/// Keeps a descriptor open across the `execve` of an update, and gives its number.
int pass_descriptor(int descriptor);

/// Takes a descriptor that the agent before an update has passed on. Empty if there is none.
Fd inherit_descriptor(std::optional<int> descriptor);

}  // namespace bellhop::agent
