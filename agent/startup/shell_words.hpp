#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bellhop::agent {

/// Splits by a POSIX shell's rules for quotes and backslashes, and expands nothing. Gives nothing
/// if a quote is left open.
///
/// `wordexp` does not work in a static program, and Program_options' `split_unix` drops an empty
/// word and takes a backslash inside single quotes for an escape.
std::optional<std::vector<std::string>> split_shell_words(std::string_view line);

}  // namespace bellhop::agent
