#pragma once

#include "exec/process/child_process.hpp"
#include "runtime/log.hpp"

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>

#include <list>

namespace bellhop::agent::exec {

/// Holds on to each command that has exited for as long as its tree has background processes, and
/// then calls its `on_tree_end`. It wakes only when a process has exited.
class BackgroundTracker {
 public:
  BackgroundTracker(const asio::any_io_executor& executor, Log log) : log_(log), delay_(executor) {}

  void follow(std::shared_ptr<ChildProcess> process);

 private:
  struct Session {
    std::shared_ptr<ChildProcess> process;
    asio::posix::stream_descriptor member;  // A pidfd, while one is being watched.
  };

  void on_cgroup_empty(ChildProcess& process) const;
  void check_sessions_soon();
  void check_sessions();
  void watch_member(Session& session, pid_t member);

  Log log_;
  std::list<Session> sessions_;
  asio::steady_timer delay_;
  bool check_is_due_ = false;
};

}  // namespace bellhop::agent::exec
