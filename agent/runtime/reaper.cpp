#include "runtime/reaper.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <sys/wait.h>

namespace bellhop::agent {

Reaper::PendingSpawn::PendingSpawn(Reaper& reaper) : reaper_(reaper), since_(Clock::now()) {
  ++reaper_.pending_spawns_;
}

Reaper::PendingSpawn::~PendingSpawn() {
  if (--reaper_.pending_spawns_ == 0) reaper_.unclaimed_.clear();
}

void Reaper::PendingSpawn::watch(pid_t pid, OnExit on_exit) {
  // An older status under this pid is that of an earlier process.
  const auto early = reaper_.unclaimed_.extract(pid);
  if (early && early.mapped().when >= since_) {
    on_exit(early.mapped());
  } else {
    reaper_.watch(pid, std::move(on_exit));
  }
}

Reaper::Reaper(const asio::any_io_executor& executor)
    : signals_(executor, SIGCHLD), next_exit_(executor) {
  wait();
}

void Reaper::wait() {
  signals_.async_wait([this](boost::system::error_code error, int /*signal*/) {
    if (error) return;
    wait();
    collect();
  });
}

void Reaper::collect() {
  Exit exit;
  pid_t pid = 0;
  while ((pid = ::wait4(-1, &exit.status, WNOHANG, &exit.usage)) > 0) {
    exit.when = Clock::now();
    if (const auto watcher = watched_.extract(pid)) {
      watcher.mapped()(exit);
    } else if (pending_spawns_ > 0) {
      unclaimed_.insert_or_assign(pid, exit);
    }
  }
  recheck();
}

asio::awaitable<void> Reaper::wait_until(std::function<bool()> condition, Time limit) {
  next_exit_.expires_at(limit);
  while (!condition() && Clock::now() < limit) {
    co_await next_exit_.async_wait(asio::as_tuple(asio::use_awaitable));
  }
}

bool Reaper::has_children() {
  siginfo_t child{};
  return ::waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
}

bool Reaper::is_stopped(pid_t child) {
  siginfo_t state{};
  return ::waitid(P_PID, static_cast<id_t>(child), &state, WSTOPPED | WNOHANG | WNOWAIT) == 0 &&
         state.si_pid != 0;
}

}  // namespace bellhop::agent
