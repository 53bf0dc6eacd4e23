#include "exec/process/background_tracker.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/describe/enum_to_string.hpp>
#include <fmt/format.h>

#include <sys/syscall.h>
#include <unistd.h>

namespace bellhop::agent::exec {
namespace {

/// Finding a session's members means reading all of /proc, so the exits of this long share a pass.
constexpr Duration session_check_delay(250);

}  // namespace

void BackgroundTracker::follow(std::shared_ptr<ChildProcess> process) {
  const std::shared_ptr<Cgroup> cgroup = process->tree()->cgroup();
  if (!cgroup) {
    sessions_.push_back(
        {std::move(process), asio::posix::stream_descriptor(delay_.get_executor())});
    check_sessions_soon();
  } else if (cgroup->is_empty()) {
    process->on_tree_end();
  } else {
    asio::co_spawn(
        delay_.get_executor(), Cgroup::keep_until_empty(cgroup),
        [this, process](const std::exception_ptr& /*error*/) { on_cgroup_empty(*process); });
  }
}

void BackgroundTracker::on_cgroup_empty(ChildProcess& process) const {
  process.on_tree_end();
  const Outcome& outcome = process.outcome();
  if (!outcome.limit || outcome.reason == ExitReason::out_of_memory ||
      outcome.reason == ExitReason::too_many_processes) {
    return;  // Either no limit has struck, or it struck the command itself.
  }
  log_(LogLevel::warning,
       fmt::format("what the command with pid {} left running was killed at its {} limit",
                   process.pid(), boost::describe::enum_to_string(*outcome.limit, "")));
}

void BackgroundTracker::check_sessions_soon() {
  if (std::exchange(check_is_due_, true)) return;
  delay_.expires_after(session_check_delay);
  delay_.async_wait([this](boost::system::error_code error) {
    if (!error) check_sessions();
  });
}

void BackgroundTracker::check_sessions() {
  check_is_due_ = false;
  ProcessTable processes;
  // The spare descriptors are not used here, since another thread could take one that a kill needs.
  if (!processes.load()) {
    check_sessions_soon();
    return;
  }
  for (auto session = sessions_.begin(); session != sessions_.end();) {
    const std::vector<KnownProcess>& members = session->process->tree()->note_members(processes);
    if (members.empty()) {
      session->process->on_tree_end();
      session = sessions_.erase(session);
      continue;
    }
    if (!session->member.is_open()) watch_member(*session, members.front().pid);
    ++session;
  }
}

/// The tree lasts at least as long as any one of its members.
void BackgroundTracker::watch_member(Session& session, pid_t member) {
  const auto pidfd = static_cast<int>(::syscall(SYS_pidfd_open, member, 0));
  if (pidfd < 0) {
    if (errno == ESRCH) check_sessions_soon();
    return;
  }
  session.member.assign(pidfd);
  // The handler may already be queued when the session is erased.
  const auto on_exit = [this, &session,
                        weak = std::weak_ptr(session.process)](boost::system::error_code error) {
    const std::shared_ptr<ChildProcess> process = weak.lock();
    if (error || !process || !process->tree()) return;
    session.member.close();
    check_sessions_soon();
  };
  session.member.async_wait(asio::posix::stream_descriptor::wait_read, on_exit);
}

}  // namespace bellhop::agent::exec
