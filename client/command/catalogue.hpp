#pragma once

#include "command/subcommand.hpp"

namespace bellhop::command {

inline constexpr unsigned help_width = 100;

/// Finds a subcommand by name. If there is none, it throws a `UsageError` that suggests one.
const Subcommand& find_subcommand(std::string_view name);

/// The same among the `actions` of one.
const Subcommand& find_action(const Subcommand& group, std::string_view name);

/// The help text of one subcommand, or if that is null, of the program. The bash completion reads
/// this.
void show_help(const Subcommand* subcommand, const po::options_description& options);

}  // namespace bellhop::command
