#pragma once

#include <bellhop/bytes.hpp>
#include <bellhop/detail/access.hpp>
#include <bellhop/methods/jobs.hpp>

#include <chrono>
#include <concepts>
#include <string>
#include <utility>
#include <vector>

namespace bellhop {

/// A program to run in the guest, with its arguments: `Command{"make", "-j2"}.cwd("/src")`.
///
/// No shell is involved, and a name without a slash is looked up in the command's own `PATH`.
class Command {
 public:
  // Not an initializer_list, which g++ 12 cannot compile beside `co_await`.
  template <std::convertible_to<Bytes>... Arguments>
  explicit Command(Bytes program, Arguments&&... arguments) {
    params_.cmd = std::move(program);
    (arg(std::forward<Arguments>(arguments)), ...);
  }

  /// Runs `script` with `/bin/sh -c`.
  static Command shell(Bytes script);

  Command& arg(Bytes argument) &;
  Command arg(Bytes argument) && { return std::move(arg(std::move(argument))); }

  /// Sets a variable over the base of `HOME`, `USER`, `LOGNAME` and `PATH`.
  Command& env(const std::string& name, Bytes value) &;
  Command env(const std::string& name, Bytes value) && {
    return std::move(env(name, std::move(value)));
  }

  Command& unset_env(const std::string& name) &;
  Command unset_env(const std::string& name) && { return std::move(unset_env(name)); }

  /// An absolute path. Otherwise the command starts in its home, or failing that in `/`.
  Command& cwd(Bytes directory) &;
  Command cwd(Bytes directory) && { return std::move(cwd(std::move(directory))); }

  /// A name or a uid, perhaps with `:group`. Otherwise the command runs as the agent does.
  Command& user(std::string user) &;
  Command user(std::string user) && { return std::move(this->user(std::move(user))); }

  /// Kills the command's tree after this long, with the outcome `ExitReason::timeout`; zero is
  /// none. Otherwise `exec` allows ten minutes, and the others have no limit.
  ///
  /// The guest enforces it. `exec` gives up 5 s later in any case; to bound a `spawn` whatever the
  /// guest does, give it a `CallOptions::deadline` as well.
  Command& timeout(std::chrono::milliseconds timeout) &;
  Command timeout(std::chrono::milliseconds timeout) && {
    return std::move(this->timeout(timeout));
  }

  /// Sends standard error down the same pipe as standard output, which keeps their order.
  Command& merge_stderr() &;
  Command merge_stderr() && { return std::move(merge_stderr()); }

  /// For `spawn` and `start`: keeps standard input open for `write`. Otherwise it reads end of
  /// file.
  Command& open_stdin() &;
  Command open_stdin() && { return std::move(open_stdin()); }

  /// For `spawn` and `start`: runs it on a terminal, all of whose output is "stdout".
  Command& terminal(TerminalSize size = TerminalSize()) &;
  Command terminal(TerminalSize size = TerminalSize()) && { return std::move(terminal(size)); }

  /// For `start`: the job waits for a reader, as a spawned command does, rather than lose output.
  Command& lossless() &;
  Command lossless() && { return std::move(lossless()); }

 private:
  friend struct detail::Access;
  methods::StartParams params_;
};

}  // namespace bellhop
