#pragma once

#include <string>
#include <vector>

namespace bellhop::agent {

/// Undoes what the process inherited that would change how it, or its commands, behave.
void prepare_process();

/// As `execve` takes them.
std::vector<char*> pointers_to(const std::vector<std::string>& words);

}  // namespace bellhop::agent
