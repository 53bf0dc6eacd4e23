#pragma once

#include <bellhop/client.hpp>
#include <bellhop/command.hpp>

#include <memory>

namespace bellhop {

class Agent;

/// How a shell session starts. Each option is as for a `Command`.
class ShellOptions : public detail::Options<methods::ExecParams> {
 public:
  ShellOptions() = default;

  BELLHOP_SETTER(ShellOptions, cwd(Bytes directory), values_.cwd = std::move(directory))
  BELLHOP_SETTER(ShellOptions, user(std::string name), values_.user = std::move(name))
  BELLHOP_SETTER(ShellOptions, env(const std::string& name, Bytes value),
                 detail::get_or_create(values_.env)[name] = std::move(value))
};

/// Shell commands that keep the directory and the variables for each other. The shell is bash if
/// the guest has it, and then functions and aliases are kept too.
///
/// No shell runs between commands. Each one restores the state that the last has saved in the
/// guest. So the session outlives a reset, and a command that hangs, exits or reads its input.
/// One that exits or is killed leaves the session as it found it. Run one command at a time.
class ShellSession {
 public:
  /// An empty session, on which every operation fails with `closed`.
  ShellSession() noexcept;
  /// For the library's own use.
  static asio::awaitable<ShellSession> open(Agent agent, ShellOptions options);

  asio::any_io_executor get_executor() const;

  /// `Agent::exec` of `command(line)`, with its default timeout unless one is given.
  asio::awaitable<ExecResult> run(
      std::string_view line, std::optional<std::chrono::milliseconds> timeout = std::nullopt) const;

  /// A command that runs `line` in the session. Pass it to `exec`, `spawn` or `start`, to give it
  /// input or limits, or to stream its output. Its `cwd`, `env` and `user` must stay as they are.
  Command command(std::string_view line) const;

  /// Removes the saved state from the guest. What the commands have left running runs on.
  asio::awaitable<void> close() const;

  BELLHOP_TOKEN_OVERLOAD(run, const)
  BELLHOP_TOKEN_OVERLOAD(close, const)

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace bellhop
