#pragma once

#include "exec/tree/cgroup.hpp"

#include <boost/asio/posix/stream_descriptor.hpp>

#include <functional>

namespace bellhop::agent::exec {

/// Watches a file of a cgroup, such as `pids.events`, until this object is destroyed.
class CgroupWatch {
 public:
  /// Calls `on_change` from the event loop, once at first and then after each change. That may
  /// destroy the watch. Throws if the file cannot be opened.
  CgroupWatch(const asio::any_io_executor& executor, const Cgroup& cgroup, const char* file,
              std::function<void()> on_change);

 private:
  struct State {
    asio::posix::stream_descriptor file;
    std::function<void()> on_change;
  };

  static void report_change(const std::weak_ptr<State>& weak);

  std::shared_ptr<State> state_;
};

}  // namespace bellhop::agent::exec
