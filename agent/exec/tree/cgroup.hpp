#pragma once

#include "os/fd.hpp"

#include <bellhop/namespaces.hpp>

#include <boost/asio/awaitable.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bellhop::agent::exec {

/// Gives false, with the reason in `errno`.
bool write_cgroup_file(const Fd& cgroup, const char* file, std::string_view text);

std::vector<std::string> cgroups_below(const Fd& cgroup);

/// One command's cgroup, with any that the command makes below it. It uses descriptors and not
/// paths, so it works whatever the workload mounts or unmounts.
class Cgroup {
 public:
  /// Opens one that exists.
  Cgroup(std::shared_ptr<const Fd> parent, std::string name);
  Cgroup(const Cgroup&) = delete;
  Cgroup& operator=(const Cgroup&) = delete;

  /// Removes it, if it is empty.
  ~Cgroup();

  const std::string& name() const { return name_; }
  const Fd& directory() const { return directory_; }

  std::vector<pid_t> members() const;
  void kill();

  /// Pauses its processes and resumes them at once. Each system call that is waiting is then
  /// interrupted, as by SIGSTOP and SIGCONT, but no parent is told.
  void interrupt_waits() const;

  /// Nothing without the memory controller.
  std::optional<std::uint64_t> oom_kills() const;

  /// The processor time of every member, whether or not it was reaped.
  std::uint64_t cpu_ms() const;

  /// The number in a file such as `memory.peak`. Nothing if there is no such file, or it says
  /// "max".
  std::optional<std::uint64_t> number(const char* file) const;

  // Whether a limit on this very cgroup was reached, and not one on a cgroup above it.
  bool hit_memory_limit() const;
  bool hit_process_limit() const;

  /// How long `cpu.max` has held it back. Nothing if it has no such limit.
  std::optional<std::uint64_t> throttled_ms() const;

  /// False if that cannot be read.
  bool is_empty() const;

  /// Holds on to `cgroup` until its last process has gone.
  static asio::awaitable<void> keep_until_empty(std::shared_ptr<Cgroup> cgroup);

 private:
  void kill_each() const;

  std::shared_ptr<const Fd> parent_;
  std::string name_;
  Fd directory_;
  bool frozen_to_die_ = false;
};

}  // namespace bellhop::agent::exec
