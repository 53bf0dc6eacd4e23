#pragma once

#include "support/retry.hpp"
#include "support/slow_link.hpp"
#include "support/time.hpp"

#include <bellhop/client.hpp>
#include <bellhop/error.hpp>
#include <bellhop/namespaces.hpp>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/io_context.hpp>

#include <atomic>
#include <functional>
#include <optional>

namespace bellhop::tree {

/// Runs many coroutines at once on an event loop of its own, so that a transfer's thread keeps many
/// calls in flight.
class TaskPool {
 public:
  using Task = std::function<asio::awaitable<void>(std::size_t index)>;
  using TakeTask = std::function<asio::awaitable<void>()>;

  /// `patience` is how long it waits without a `note_activity`; zero is for ever. It waits on while
  /// the connection of `client` is slow, but moving.
  explicit TaskPool(Duration patience, Client client = Client())
      : patience_(patience), client_(std::move(client)) {}

  /// Runs `task` for each index below `count`, `width` at a time. The first failure cancels the
  /// rest, and is thrown once they have ended.
  void run(std::size_t count, std::size_t width, const Task& task);

  /// The same for work that grows meanwhile: it calls `take_task` whenever `has_work` says so.
  void run_queue(const std::function<bool()>& has_work, std::size_t width,
                 const TakeTask& take_task);

  /// The same for one operation, which `start` begins.
  template <class Start>
  auto wait(Start start) {
    std::optional<typename std::invoke_result_t<Start>::value_type> result;
    run(1, 1, [&](std::size_t) -> asio::awaitable<void> { result.emplace(co_await start()); });
    return std::move(*result);
  }

  /// Awaits `attempt()` again for as long as it fails with `busy`.
  template <class Attempt>
  auto retry_while_busy(Attempt attempt) {
    const auto is_busy = [this](const Error& error) {
      if (error.errc() == Errc::busy) last_refusal_ = error;
      return error.errc() == Errc::busy;
    };
    return retry(std::move(attempt), is_busy, Backoff(Duration(2), Duration(200)));
  }

  /// Notes that the transfer has made progress, which restarts the `patience`.
  void note_activity();

  /// Makes `run` and `throw_if_cancelled` throw `cancelled`. Any thread may call it.
  void abort();
  void throw_if_cancelled() const;

 private:
  asio::awaitable<void> run_worker(asio::awaitable<void> first,
                                   const std::function<bool()>& has_work,
                                   const TakeTask& take_task);
  Error timeout_error() const;

  Duration patience_;
  Client client_;
  SlowLinkGrace grace_;
  Time limit_;
  std::optional<Error> last_refusal_;
  std::exception_ptr failure_;
  std::atomic<bool> is_aborted_ = false;
  asio::io_context loop_{1};
};

}  // namespace bellhop::tree
