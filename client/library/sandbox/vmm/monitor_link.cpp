#include "library/sandbox/vmm/monitor_link.hpp"

#include "library/sandbox/host/blocking.hpp"
#include "library/sandbox/host/programs.hpp"
#include "library/sandbox/state/record.hpp"
#include "library/sandbox/state/sandboxes.hpp"
#include "os/posix.hpp"

#include <boost/asio/this_coro.hpp>

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>

namespace bellhop::sandbox {
namespace {

using namespace std::chrono_literals;

/// A monitor that takes longer is stopped, or is stuck on a disk.
constexpr Duration monitor_timeout = 1min;

/// Gives a connection on which `request` has been sent, or nothing if no monitor listens.
std::optional<Socket> send_to_monitor(const asio::any_io_executor& executor, const Path& directory,
                                      std::string_view request) {
  std::optional<Socket> socket = try_connect(executor, directory / layout::monitor_socket);
  if (socket && send_all(socket->native_handle(), fmt::format("{}\n", request))) return socket;
  return std::nullopt;
}

}  // namespace

MonitorLink::MonitorLink(const LockedDirectory& directory, const MonitorSpec& spec)
    : directory_(directory.path()) {
  std::array<int, 2> ends{};
  checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "start a monitor");
  socket_ = Fd(ends[0]);
  const Fd theirs(ends[1]);
  const Fd console = create_private(directory_ / layout::console);
  const pid_t starter = start_program(
      {require_own_program("bellhop-monitor"), directory_,
       json::serialize(json::value(to_json(spec)))},
      directory_, {theirs.get(), console.get(), console.get(), directory.descriptor()});
  // It forks the real monitor and exits at once, so that this process is left with no child.
  while (::waitpid(starter, nullptr, 0) < 0 && errno == EINTR) {
  }
}

MonitorLink::~MonitorLink() {
  // The monitor takes a moment, in which the sandbox should no longer be listed.
  if (!is_detached_) ::unlink((directory_ / layout::record).c_str());
  ::shutdown(socket_.get(), SHUT_WR);  // A child of this process may hold the descriptor too.
}

Socket MonitorLink::watch(const asio::any_io_executor& executor) const {
  Fd copy(checked(::fcntl(socket_.get(), F_DUPFD_CLOEXEC, 0), "watch a monitor"));
  return adopt_socket(executor, AF_UNIX, std::move(copy));
}

void MonitorLink::start_ttl(Duration ttl) const {
  send_all(socket_.get(), fmt::format("{}\n", ttl.count()));
}

void MonitorLink::detach() {
  try {
    create_private(directory_ / layout::detached);
  } catch (const Error&) {
    // Without a record the sandbox was removed, as by a short ttl, and nothing is left to keep.
    if (is_there(directory_ / layout::record)) throw;
  }
  is_detached_ = true;
}

asio::awaitable<bool> remove_sandbox(Path directory) {
  const asio::any_io_executor executor = co_await asio::this_coro::executor;
  std::optional<LockedDirectory> locked = LockedDirectory::open(directory);
  if (!locked) co_return false;

  const Time limit = Clock::now() + monitor_timeout;
  bool has_asked = false;
  for (Duration pause = 1ms; !locked->try_lock_exclusive(); pause = std::min(pause + 1ms, 50ms)) {
    has_asked = has_asked || send_to_monitor(executor, directory, remove_request).has_value();
    if (Clock::now() > limit) {
      throw Error(Errc::timeout,
                  fmt::format("the processes of the sandbox {} did not end", locked->name()));
    }
    co_await sleep_for(pause);
  }
  // A monitor has removed the files already, but there may have been none.
  const BlockingWork remove_files = [&](const std::stop_token&) { remove_sandbox_files(*locked); };
  co_await run_blocking(remove_files);
  co_return true;
}

asio::awaitable<ForkLease> ForkLease::take(Path directory) {
  const asio::any_io_executor executor = co_await asio::this_coro::executor;
  for (const Time limit = Clock::now() + max_fork_time; Clock::now() < limit;) {
    std::optional<Socket> socket = send_to_monitor(executor, directory, fork_request);
    std::optional<std::string> answer;
    if (socket) answer = co_await receive_line(*socket, monitor_timeout);
    if (answer == ok_answer) co_return ForkLease(std::move(*socket));
    if (!answer) throw Error(Errc::unreachable, "the monitor of the sandbox does not answer");
    co_await sleep_for(10ms);
  }
  throw Error(Errc::busy, "other forks of the sandbox did not end in time");
}

ForkLease::~ForkLease() {
  // A child of this process may hold the descriptor too.
  if (socket_.is_open()) ::shutdown(socket_.native_handle(), SHUT_WR);
}

asio::awaitable<void> ForkLease::release() {
  ::shutdown(socket_.native_handle(), SHUT_WR);
  const std::optional<std::string> answer = co_await receive_line(socket_, monitor_timeout);
  if (answer == ok_answer) co_return;
  throw Error(Errc::disconnected, "the sandbox stopped, or was resumed, before it was copied");
}

}  // namespace bellhop::sandbox
