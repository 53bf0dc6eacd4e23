#include "command/attach/stdin_forwarder.hpp"

#include "os/posix.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <csignal>

namespace bellhop::command {

StdinForwarder::StdinForwarder(Sink sink, Fd source)
    : sink_(std::move(sink)),
      source_(std::move(source)),
      stop_event_(checked(::eventfd(0, EFD_CLOEXEC), "create an eventfd")) {
  thread_.start(run());
}

void StdinForwarder::finish() {
  stop();
  if (failure_) std::rethrow_exception(failure_);
}

void StdinForwarder::stop() {
  stopping_ = true;
  ::eventfd_write(stop_event_.get(), 1);
  thread_.stop();
}

asio::awaitable<void> StdinForwarder::run() {
  // Reading a terminal from the background then fails, and does not stop the process. Stopped, it
  // could neither pass a signal on nor keep its connection.
  sigset_t for_reading;
  ::sigemptyset(&for_reading);
  ::sigaddset(&for_reading, SIGTTIN);
  ::pthread_sigmask(SIG_BLOCK, &for_reading, nullptr);
  try {
    co_await copy();
  } catch (const Error& error) {
    if (stopping_ || error.errc() == Errc::closed) co_return;
    failure_ = std::current_exception();
    sink_.abort();
  }
}

asio::awaitable<void> StdinForwarder::copy() {
  while (std::optional<std::string> bytes = read_some()) {
    if (bytes->empty()) co_return co_await sink_.end();
    co_await sink_.write(std::move(*bytes));
  }
}

/// Gives no bytes at the end of the input, and nothing once stopped.
std::optional<std::string> StdinForwarder::read_some() const {
  std::array<char, 128 << 10> buffer;  // NOLINT(*-member-init): only what is read into it is used.
  const int input = source_ ? source_.get() : STDIN_FILENO;
  for (;;) {
    std::array<pollfd, 2> sources{{{stop_event_.get(), POLLIN, 0}, {input, POLLIN, 0}}};
    if (::poll(sources.data(), sources.size(), -1) < 0 && errno == EINTR) continue;
    if (sources[0].revents != 0) return std::nullopt;
    const ssize_t count = ::read(input, buffer.data(), buffer.size());
    if (count >= 0) return std::string(buffer.data(), static_cast<std::size_t>(count));
    const int reason = errno;
    if (const pid_t foreground = ::tcgetpgrp(input); foreground > 0 && foreground != ::getpgrp()) {
      ::poll(sources.data(), 1, 100);
    } else if (reason != EAGAIN && reason != EINTR) {
      throw Error::from_errno(reason, "read standard input");
    }
  }
}

}  // namespace bellhop::command
