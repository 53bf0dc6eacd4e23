#pragma once

#include <optional>
#include <string>
#include <vector>

namespace bellhop::command {

/// An environment variable to set for a command.
struct Variable {
  std::string name;
  std::optional<std::string> value;  ///< If it is empty, the value comes from this process.
};

/// Takes `NAME=VALUE` or `NAME`.
Variable parse_variable(const std::string& word);

/// Gives nothing if it is to come from this process, which lacks it.
std::optional<std::string> value_of(const Variable& variable);

/// Reads lines of `NAME=VALUE` or `NAME`, as in a `.env` file. It expands nothing. A fault is a
/// `UsageError` that names the line and does not quote it, since it may hold a secret.
std::vector<Variable> read_env_file(const std::string& path);

}  // namespace bellhop::command
