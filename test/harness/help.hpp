#pragma once

#include "harness/program.hpp"

/// What the built command says of itself.
namespace bellhop::test {

Words subcommand_names();

/// The line of shell in its help.
std::string example_of(const std::string& subcommand);

}  // namespace bellhop::test
