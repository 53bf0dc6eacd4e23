#include "stdin_pump.hpp"

#include "support/posix.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>

namespace bellhop::command {

StdinPump::StdinPump(Sink sink, bool heeds_escape)
    : sink_(std::move(sink)), stop_event_(checked(::eventfd(0, EFD_CLOEXEC), "create an eventfd")) {
  if (heeds_escape) escape_.emplace();
  thread_.start(run());
}

void StdinPump::finish() {
  stop();
  if (failure_) std::rethrow_exception(failure_);
}

void StdinPump::stop() {
  ::eventfd_write(stop_event_.get(), 1);
  thread_.stop();
}

asio::awaitable<void> StdinPump::run() {
  try {
    co_await copy();
  } catch (const Error& error) {
    const bool was_stopped =
        error.errc() == Errc::cancelled && error.delivery() == Delivery::unknown;
    if (was_stopped || error.errc() == Errc::closed) co_return;
    failure_ = std::current_exception();
    sink_.break_off();
  }
}

asio::awaitable<void> StdinPump::copy() {
  while (std::optional<std::string> bytes = read_some()) {
    if (bytes->empty()) co_return co_await sink_.end();
    if (escape_) bytes = escape_->filter(*bytes);
    if (!bytes) throw Error(Errc::cancelled, "hung up on ~.");
    co_await sink_.write(std::move(*bytes));
  }
}

/// Gives no bytes at the end of the input, and nothing once stopped.
std::optional<std::string> StdinPump::read_some() const {
  std::array<char, 128 << 10> buffer;  // NOLINT(*-member-init): only what is read into it is used.
  for (;;) {
    std::array<pollfd, 2> sources{{{stop_event_.get(), POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}}};
    if (::poll(sources.data(), sources.size(), -1) < 0 && errno == EINTR) continue;
    if (sources[0].revents != 0) return std::nullopt;
    const ssize_t count = ::read(STDIN_FILENO, buffer.data(), buffer.size());
    if (count >= 0) return std::string(buffer.data(), static_cast<std::size_t>(count));
    if (errno != EAGAIN && errno != EINTR) throw_errno("read standard input");
  }
}

}  // namespace bellhop::command
