#pragma once

#include "harness/program.hpp"

/// What the built command says of itself.
namespace bellhop::test {

Words subcommand_names(const std::string& group = {});

/// `subcommand` may have two words, or none.
std::string help_of(const std::string& subcommand);

/// The line of shell in its help.
std::string example_of(const std::string& subcommand);

}  // namespace bellhop::test
