#pragma once

#include <bellhop/bytes.hpp>

#include <boost/describe/class.hpp>
#include <boost/describe/enum.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bellhop {

enum class ExitReason : std::uint8_t {
  exited,
  signaled,
  timeout,
  out_of_memory,
  other,               ///< One that a later agent knows.
  lost,                ///< A job that was ended by a restart of the agent.
  too_many_processes,  ///< It tried to pass `Command::pids`.
};
BOOST_DESCRIBE_ENUM(ExitReason, exited, signaled, timeout, out_of_memory, other, lost,
                    too_many_processes)

/// One of a command's own limits.
enum class CommandLimit : std::uint8_t { memory, pids, other };
BOOST_DESCRIBE_ENUM(CommandLimit, memory, pids, other)

/// How a command ended.
struct Outcome {
  int exit_code = 0;  ///< 128 plus the signal, if one killed it.
  ExitReason reason = ExitReason::exited;
  std::optional<std::string> signal;  ///< Such as "SIGKILL".
  std::uint64_t duration_ms = 0;
  std::uint64_t cpu_ms = 0;
  std::uint64_t peak_rss_bytes = 0;  ///< Of its largest process.

  /// Of its whole tree, with the files that it has cached. Only a cgroup knows it.
  std::optional<std::uint64_t> peak_memory_bytes = {};

  /// The limit that ended it, or the processes that it left running. Empty if it ran out of the
  /// memory that all commands share.
  std::optional<CommandLimit> limit = {};

  /// With `Command::cpus`: for how long that limit held it back.
  std::optional<std::uint64_t> throttled_ms = {};

  bool ok() const { return reason == ExitReason::exited && exit_code == 0 && !limit; }
};
BOOST_DESCRIBE_STRUCT(Outcome, (),
                      (exit_code, reason, signal, duration_ms, cpu_ms, peak_rss_bytes,
                       peak_memory_bytes, limit, throttled_ms))

/// An outcome, with the first 1 MiB of the command's standard output and error, or less if the
/// agent's memory budget ran out. `truncated` says that there was more.
struct ExecResult : Outcome {
  Bytes out;
  Bytes err;
  bool truncated = false;

  /// `stdout` and `stderr` are macros.
  static constexpr std::string_view wire_name(std::string_view member) {
    if (member == "out") return "stdout";
    return member == "err" ? "stderr" : member;
  }
};
BOOST_DESCRIBE_STRUCT(ExecResult, (Outcome), (out, err, truncated))

/// The size of a terminal, in characters.
struct TerminalSize {
  std::uint16_t rows = 24;
  std::uint16_t cols = 80;

  bool operator==(const TerminalSize&) const = default;
};
BOOST_DESCRIBE_STRUCT(TerminalSize, (), (rows, cols))

/// Params and results as they cross the wire. Like `detail`, this is not part of the interface: it
/// has here only what the public classes hold.
namespace methods {

struct ExecParams {
  Bytes cmd;
  std::optional<std::vector<Bytes>> args;
  std::optional<std::map<std::string, std::optional<Bytes>>> env;
  std::optional<Bytes> cwd;
  std::optional<std::uint64_t> timeout_ms;
  std::optional<bool> merge_stderr;
  std::optional<std::string> user = {};
  std::optional<std::uint64_t> kill_after_ms = {};
  std::optional<std::uint64_t> memory_bytes = {};
  std::optional<std::uint64_t> pids = {};
  std::optional<double> cpus = {};
};
BOOST_DESCRIBE_STRUCT(ExecParams, (),
                      (cmd, args, env, cwd, timeout_ms, merge_stderr, user, kill_after_ms,
                       memory_bytes, pids, cpus))

struct ExecStreamParams : ExecParams {
  std::optional<bool> takes_stdin;
  std::optional<TerminalSize> pty = {};

  static constexpr std::string_view wire_name(std::string_view member) {
    return member == "takes_stdin" ? "stdin" : member;
  }
};
BOOST_DESCRIBE_STRUCT(ExecStreamParams, (ExecParams), (takes_stdin, pty))

/// The first result of `exec.stream`, which says that the command is running.
struct ExecStarted {
  std::string job;
  std::int32_t pid = 0;
};
BOOST_DESCRIBE_STRUCT(ExecStarted, (), (job, pid))

}  // namespace methods
}  // namespace bellhop
