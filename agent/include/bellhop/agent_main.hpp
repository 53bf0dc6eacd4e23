#pragma once

#include <bellhop/command.hpp>
#include <bellhop/registry.hpp>

namespace bellhop {

/// Runs the whole of bellhop-agent; call it from `main`. It also serves your methods in `own`,
/// whose names must start with `x.`. The interceptors of `own` apply to the agent's methods too.
///
/// It gives the exit status. As a machine's PID 1 it does not return, but ends the VM.
///
/// It takes the process over: its signals, its umask, and the reaping of every child. Call it
/// before any thread starts.
int agent_main(int argc, char** argv, Registry own = Registry());

/// Before an update, the running agent starts the new program once as a test, and keeps serving
/// meanwhile. This is true in that test run. `main` must still call `agent_main`, but should not
/// take a port or a lock, or change files.
bool is_update_trial();

/// For a handler inside `agent_main`: runs a command to its end, as the method `exec` does, even if
/// that is disabled. `input` is its standard input.
///
/// The command is under the agent's limits. It is killed, with all that it has started, when `call`
/// ends. A call also ends at its deadline, which is 30 s unless the method or its caller sets
/// another.
asio::awaitable<ExecResult> run_command(Call& call, const Command& command,
                                        std::string input = std::string());

/// The same, as `exec.stream` does. It starts `stream`, writes the output to the channels "stdout"
/// and "stderr", and with `Command::open_stdin`, takes input on "stdin".
asio::awaitable<Outcome> stream_command(Stream& stream, const Command& command);

// Both of those, with a completion token last.

template <class... Arguments>
  requires detail::EndsWithToken<Arguments...>
auto run_command(Call& call, Arguments&&... arguments) {
  return detail::launch_with_last<detail::RunOn::objects_executor>(
      call.get_executor(),
      [&call](auto&&... rest) { return run_command(call, static_cast<decltype(rest)>(rest)...); },
      std::forward<Arguments>(arguments)...);
}

template <detail::Token Token>
auto stream_command(Stream& stream, const Command& command, Token&& token) {
  return detail::launch<detail::RunOn::objects_executor>(
      stream.get_executor(), stream_command(stream, command), std::forward<Token>(token));
}

}  // namespace bellhop
