#pragma once

#include "runtime/account.hpp"

#include <bellhop/methods/exec.hpp>

#include <map>
#include <string>
#include <vector>

namespace bellhop::agent::exec {

using Environment = std::map<std::string, std::string>;

/// What a command gets from the agent's options, unless it names its own.
struct CommandDefaults {
  Environment env;  ///< It overrides the base environment.
  std::optional<std::string> user = {};
  std::optional<std::string> workdir = {};
};

/// Where a command without a terminal of its own writes.
enum class Output : std::uint8_t {
  piped,
  shared,  ///< To the agent's own standard output and error.
  echoed,  ///< To what looks like those, since a program buffers differently on a terminal.
};

/// The program, arguments, environment and user of a child process. They are prepared beforehand,
/// because a child may not allocate between `vfork` and `execve`.
struct SpawnSpec {
  std::vector<std::string> programs;     ///< Tried in turn, as a shell searches its `PATH`.
  std::vector<std::string> directories;  ///< Tried in turn.
  std::vector<std::string> arguments;    ///< From the program's name on.
  std::vector<std::string> environment;  ///< Each `NAME=VALUE`.
  std::string user;
  std::optional<Credentials> credentials;
  std::optional<TerminalSize> terminal;
  bool merge_stderr = false;
  Output output = Output::piped;
};

/// Throws `invalid_params` for a value that `execve` cannot take, and whatever `find_account`
/// throws.
SpawnSpec make_spawn_spec(const methods::ExecStreamParams& command,
                          const CommandDefaults& defaults);

/// Whether a command of that name would find a file to run.
bool program_exists(const std::string& program, const Environment& additions);

}  // namespace bellhop::agent::exec
