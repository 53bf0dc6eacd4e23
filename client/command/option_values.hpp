#pragma once

#include "command/context.hpp"

#include <boost/program_options/options_description.hpp>

/// Parses the option values that several subcommands share. A value that cannot be read is a
/// `UsageError`.
namespace bellhop::command {

/// "500ms", "30s", "5m", "2h" or bare seconds, each perhaps with a fraction.
Duration parse_duration(std::string_view text);

/// Digits, perhaps with one of `suffixes`, each of which is 1,024 times the one before.
std::uint64_t parse_amount(const std::string& text, std::string_view suffixes, const char* flag);

/// For the commands on files.
void add_user_option(po::options_description& options);

}  // namespace bellhop::command
