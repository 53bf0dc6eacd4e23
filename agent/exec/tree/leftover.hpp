#pragma once

#include <boost/describe/class.hpp>

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

namespace bellhop::agent::exec {

/// Identifies a running command, so that the agent can find and kill it after a restart.
struct Leftover {
  std::int32_t pid = 0;

  /// In clock ticks since the boot. A process with this pid that started later is another.
  std::uint64_t started_by = 0;

  /// When PID 1 started. A container that is restarted uses the same pids again.
  std::uint64_t init_started = 0;

  std::optional<std::string> cgroup;

  /// For a command that is running now.
  static Leftover of(pid_t pid, std::optional<std::string> cgroup);

  /// Whether `pid` still names the command's session, as far as can be told.
  bool has_session() const;
};
BOOST_DESCRIBE_STRUCT(Leftover, (), (pid, started_by, init_started, cgroup))

}  // namespace bellhop::agent::exec
