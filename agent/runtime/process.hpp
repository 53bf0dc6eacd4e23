#pragma once

#include <string>
#include <vector>

namespace bellhop::agent {

/// Resets the inherited state, such as signal handling, that would change how the agent or its
/// commands behave.
void prepare_process();

/// The null-terminated array of pointers that `execve` takes.
std::vector<char*> pointers_to(const std::vector<std::string>& words);

}  // namespace bellhop::agent
