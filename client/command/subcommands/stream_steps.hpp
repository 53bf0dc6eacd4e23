#pragma once

#include "command/attach/watchdog.hpp"
#include "command/context.hpp"
#include "library/reconnector.hpp"

#include <boost/asio/this_coro.hpp>
#include <fmt/format.h>

namespace bellhop::command {

/// Runs the steps of a copy between a local stream and the guest, one at a time. It bounds each
/// wait for the guest, and not the time that this process spends on its own streams.
class StreamSteps {
 public:
  StreamSteps(const Context& context, Duration patience)
      : agent_(context.agent),
        patience_(patience),
        reconnector_(agent_, SharedDeadline(context.with_deadline().values().deadline)) {}

  /// Awaits `attempt()`, and again after each reset.
  template <class Attempt>
  auto run(Attempt attempt) {
    return with_idle_timeout(reconnector_.run(std::move(attempt)));
  }

  void note_progress() {
    reconnector_.note_progress();
    if (const auto watchdog = watchdog_.lock()) watchdog->restart();
  }

 private:
  template <class T>
  asio::awaitable<T> with_idle_timeout(asio::awaitable<T> step) {
    const asio::any_io_executor executor = co_await asio::this_coro::executor;
    const auto watchdog =
        std::make_shared<Watchdog>(executor, agent_, patience_, Watchdog::OnSlowLink::waits);
    watchdog_ = watchdog;
    try {
      co_return co_await std::move(step);
    } catch (const Error&) {
      if (!watchdog->ran_out()) throw;
      throw Error(Errc::timeout, fmt::format("nothing has moved for {} ms", patience_.count()));
    }
  }

  Client agent_;
  Duration patience_;
  Reconnector reconnector_;
  std::weak_ptr<Watchdog> watchdog_;  // That of the step which is running.
};

}  // namespace bellhop::command
