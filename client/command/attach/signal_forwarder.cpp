#include "command/attach/signal_forwarder.hpp"

#include "command/display/local_terminal.hpp"

#include <boost/asio/use_awaitable.hpp>

#include <csignal>

namespace bellhop::command {
namespace {

/// At this many in quick succession, the user is taken to want out, whatever the command makes of
/// them.
constexpr int max_requests_to_end = 3;
constexpr std::chrono::seconds impatience(2);

constexpr std::chrono::seconds time_to_pass_on(3);
constexpr std::chrono::seconds time_to_end(1);
constexpr int looks_for_a_stall = 4;

}  // namespace

SignalForwarder::SignalForwarder(Target target, bool must_end)
    : target_(std::move(target)), must_end_(must_end) {
  auto signals = std::make_unique<asio::signal_set>(thread_.executor());
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) {
    if (target_.signal && !is_ignored(signal)) signals->add(signal);  // As under nohup.
  }
  if (target_.resize) {
    for (const int signal : {SIGCONT, SIGWINCH}) signals->add(signal);
  }
  thread_.start(run(std::move(signals)));
}

asio::awaitable<void> SignalForwarder::run(std::unique_ptr<asio::signal_set> signals) {
  const auto grace = std::make_shared<asio::steady_timer>(thread_.executor());
  if (target_.resize) co_await follow_window();
  for (;;) {
    const int signal = co_await signals->async_wait(asio::use_awaitable);
    if (signal == SIGCONT) RawMode::enter_again();
    auto acting =
        signal == SIGCONT || signal == SIGWINCH ? follow_window() : pass_on(signal, grace);
    co_await std::move(acting);
  }
}

asio::awaitable<void> SignalForwarder::pass_on(int signal, const Timer& grace) {
  const bool asks_for_end = signal != SIGUSR1 && signal != SIGUSR2;
  Signal passed(signal);
  if (asks_for_end) {
    passed.tree();  // As Ctrl-C reaches all of a pipeline.
    const Time now = Clock::now();
    if (now - std::exchange(last_request_, now) > impatience) requests_to_end_ = 0;
    if (++requests_to_end_ == max_requests_to_end) die_of(signal);
  }
  passed_ |= 1U << signal;
  try {
    co_await target_.signal(passed, CallOptions().deadline(time_to_pass_on));
  } catch (const Error& error) {
    // The agent is gone, or does not answer. Hanging up kills the command, if anything does.
    if (error.errc() != Errc::cancelled) die_of(signal);
  }
  if (asks_for_end) end_if_stalled(grace, signal, looks_for_a_stall);
}

/// It looks more than once, since output that was on its way may be what fills the pipe.
void SignalForwarder::end_if_stalled(const Timer& grace, int signal, int looks) {
  grace->expires_after(time_to_end);
  grace->async_wait([this, weak = std::weak_ptr(grace), signal, looks,
                     edges = write_edges_.load()](boost::system::error_code error) {
    const Timer timer = weak.lock();
    if (error || !timer) return;
    if (must_end_ || (edges % 2 == 1 && write_edges_ == edges)) die_of(signal);
    if (looks > 1) end_if_stalled(timer, signal, looks - 1);
  });
}

asio::awaitable<void> SignalForwarder::follow_window() const {
  try {
    if (const auto size = local_terminal_size()) co_await target_.resize(*size);
  } catch (const Error&) {  // NOLINT(*-empty-catch): if it matters, the main thread fails too.
  }
}

}  // namespace bellhop::command
