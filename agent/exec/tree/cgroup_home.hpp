#pragma once

#include "exec/tree/cgroup.hpp"

#include <boost/asio/any_io_executor.hpp>

#include <atomic>

namespace bellhop::agent::exec {

/// The cgroup below which each command gets one of its own.
class CgroupHome {
 public:
  /// Creates it if need be, and switches the memory controller on below it if that can be done.
  /// `owns_parent` allows doing so in its parent too. Throws unless it is in a cgroup2 file system.
  CgroupHome(asio::any_io_executor executor, const std::string& path, bool owns_parent);

  /// Any thread may call it.
  std::shared_ptr<Cgroup> create();

  /// Its command has exited: it is removed once the children that it left have too.
  void retire(std::shared_ptr<Cgroup> cgroup) const;

 private:
  void count_memory() const;

  asio::any_io_executor executor_;
  std::string path_;
  std::shared_ptr<const Fd> directory_;
  std::atomic<std::uint64_t> created_ = 0;
};

}  // namespace bellhop::agent::exec
