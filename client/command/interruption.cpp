#include "command/interruption.hpp"

#include "command/display/local_terminal.hpp"

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <csignal>

namespace bellhop::command {
namespace {

/// Shared with the handlers, which may already be queued when the work ends.
struct Interruption {
  asio::cancellation_signal cancellation;
  int signal = 0;
  bool has_timed_out = false;
};

}  // namespace

asio::awaitable<int> until_interrupted(const Context& context, asio::awaitable<int> work) {
  const asio::any_io_executor executor = co_await asio::this_coro::executor;
  const auto state = std::make_shared<Interruption>();
  const auto signals = std::make_shared<asio::signal_set>(executor);
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
    if (!is_ignored(signal)) signals->add(signal);
  }
  signals->async_wait([state, signals](boost::system::error_code error, int signal) {
    if (error) return;
    signals->clear();
    state->signal = signal;
    state->cancellation.emit(asio::cancellation_type::terminal);
  });
  asio::steady_timer timer(executor, context.deadline());
  timer.async_wait([state](boost::system::error_code error) {
    if (error) return;
    state->has_timed_out = true;
    state->cancellation.emit(asio::cancellation_type::terminal);
  });

  std::exception_ptr failure;
  int status = 0;
  try {
    auto running = asio::co_spawn(
        executor, std::move(work),
        asio::bind_cancellation_slot(state->cancellation.slot(), asio::use_awaitable));
    status = co_await std::move(running);
  } catch (...) {
    failure = std::current_exception();
  }
  state->cancellation.slot().clear();
  signals->cancel();
  signals->clear();  // The caller may go on to block.
  if (state->signal != 0) static_cast<void>(std::raise(state->signal));
  if (failure && state->has_timed_out) throw Error(Errc::timeout, "the time ran out");
  if (failure) std::rethrow_exception(failure);
  co_return status;
}

}  // namespace bellhop::command
