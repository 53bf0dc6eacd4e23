#pragma once

#include "exec/tree/cgroup.hpp"
#include "exec/tree/tree_limits.hpp"

#include <boost/asio/any_io_executor.hpp>

#include <atomic>

namespace bellhop::agent::exec {

/// Limits on all commands together. Zero is no limit.
struct CommandLimits {
  std::uint64_t memory_bytes = 0;
  std::uint64_t processes = 0;
};

/// What the agent may do with the cgroup that it is given.
struct CgroupUse {
  bool owns_parent = false;  ///< The agent may switch controllers on in the cgroup above.
  bool has_limits = false;   ///< If the agent is in the cgroup too, commands then get one below it.
  bool limit_grows = false;  ///< Memory that the machine gains is added to the memory limit.
};

/// The cgroup below which each command gets one of its own.
class ParentCgroup {
 public:
  /// Creates it if need be, and switches the memory controller on below it if that can be done.
  /// Throws unless it is in a cgroup2 file system.
  ParentCgroup(asio::any_io_executor executor, const std::string& path, CgroupUse use);

  /// Throws if one cannot be enforced.
  void limit(const CommandLimits& limits) const;

  /// Kills all that is in the cgroup of an earlier agent's command.
  void kill_leftover(const std::string& name) const;

  /// Makes a command's cgroup, or throws if one of `settings` cannot be enforced. Any thread may
  /// call it.
  std::shared_ptr<Cgroup> create(const std::vector<CgroupSetting>& settings);

  /// Opens the cgroup of an earlier agent's command. Null if it is gone.
  std::shared_ptr<Cgroup> open(const std::string& name) const;

  /// Retires the cgroups of all earlier agents' commands, but for those that are named.
  void retire_all_except(const std::vector<std::string>& names) const;

  /// Its command has exited: it is removed once the children that it left have too.
  void retire(std::shared_ptr<Cgroup> cgroup) const;

 private:
  void count_memory() const;
  void leave_agent_outside();
  void add_new_memory_to_limit();
  std::shared_ptr<Cgroup> create_unlimited();
  bool enable_below(std::string_view controller) const;
  void apply(const CgroupSetting& setting, const Cgroup& cgroup) const;

  asio::any_io_executor executor_;
  std::string path_;
  std::shared_ptr<const Fd> directory_;
  std::atomic<std::uint64_t> peak_machine_memory_;  // Zero unless the limit grows.
  std::atomic<std::uint64_t> created_ = 0;
};

}  // namespace bellhop::agent::exec
