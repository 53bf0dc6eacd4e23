#include "stdin_pump.hpp"

#include "support/posix.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>

#include <poll.h>
#include <sys/eventfd.h>

#include <array>

namespace bellhop::command {

StdinPump::StdinPump(Process& process)
    : process_(process),
      stop_event_(checked(::eventfd(0, EFD_CLOEXEC), "create an eventfd")),
      thread_([this] {
        asio::io_context loop(1);
        // A write that fails means that the call is over, which its reader reports.
        asio::co_spawn(loop, copy(), asio::detached);
        loop.run();
      }) {}

StdinPump::~StdinPump() { stop(); }

void StdinPump::finish() {
  stop();
  if (failure_) std::rethrow_exception(failure_);
}

void StdinPump::stop() {
  if (!thread_.joinable()) return;
  process_.cancel();
  ::eventfd_write(stop_event_.get(), 1);
  thread_.join();
}

asio::awaitable<void> StdinPump::copy() {
  for (;;) {
    std::string bytes;
    try {
      bytes = read_some();
    } catch (const Error&) {
      failure_ = std::current_exception();
      process_.cancel();
    }
    if (bytes.empty()) break;
    co_await process_.write(std::move(bytes));
  }
  process_.close_stdin();
}

/// Gives nothing at the end of the input, or once stopped.
std::string StdinPump::read_some() const {
  std::array<char, 128 << 10> buffer;  // NOLINT(*-member-init): only what is read into it is used.
  for (;;) {
    std::array<pollfd, 2> sources{{{stop_event_.get(), POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}}};
    if (::poll(sources.data(), sources.size(), -1) < 0 && errno == EINTR) continue;
    if (sources[0].revents != 0) return {};
    const ssize_t count = ::read(STDIN_FILENO, buffer.data(), buffer.size());
    if (count >= 0) return {buffer.data(), static_cast<std::size_t>(count)};
    if (errno != EAGAIN && errno != EINTR) throw_errno("read standard input");
  }
}

}  // namespace bellhop::command
