#include "exec/tree/leftover.hpp"

#include "runtime/process_table.hpp"

#include <unistd.h>

namespace bellhop::agent::exec {
namespace {

/// In clock ticks since the boot. Nothing if there is no such process.
std::optional<std::uint64_t> start_time_of(pid_t pid) {
  const auto process = read_process(pid);
  return process ? std::optional(process->started) : std::nullopt;
}

std::uint64_t init_start_time() {
  static const std::uint64_t time = start_time_of(1).value_or(0);
  return time;
}

}  // namespace

Leftover Leftover::of(pid_t pid, std::optional<std::string> cgroup) {
  return {pid, ticks_since_boot(), init_start_time(), std::move(cgroup)};
}

/// The kernel gives a pid to no other process while a session has it. So if the leader is gone, any
/// members are the command's, unless the pids wrapped around while no agent ran.
bool Leftover::has_session() const {
  if (pid <= 1 || pid == ::getsid(0) || !start_time_of(::getpid())) return false;
  return init_started == init_start_time() && start_time_of(pid).value_or(0) <= started_by;
}

}  // namespace bellhop::agent::exec
