#pragma once

#include "support/suspend.hpp"

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>

namespace bellhop {

/// A few threads for work that can block, started as they are first needed.
///
/// Each kind of work has its own, so that a stuck file system delays no command. The queue is
/// bounded by its callers, each of which has one job at a time.
class Workers {
 public:
  /// `kind` names the work in errors, such as "file calls".
  Workers(std::string kind, std::size_t max_threads);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  /// Idle threads exit. A busy one is not waited for, since it may be stuck for good.
  ~Workers();

  /// Runs `work` on a thread, with signals blocked, and gives its result or its exception.
  ///
  /// Cancelling drops work that has not begun. Work that has begun is awaited to its end, so it may
  /// use its caller's variables.
  template <class Work>
  asio::awaitable<std::invoke_result_t<Work>> run(Work work) {
    if constexpr (std::is_void_v<std::invoke_result_t<Work>>) {
      auto job = submit([&] { work(); }, JobKind::usual);
      co_await std::move(job);
    } else {
      std::optional<std::invoke_result_t<Work>> result;
      auto job = submit([&] { result.emplace(work()); }, JobKind::usual);
      co_await std::move(job);
      co_return std::move(*result);
    }
  }

  /// For cleaning up: it cannot be cancelled, and it waits for threads that seem stuck.
  asio::awaitable<void> run_cleanup(std::function<void()> work) {
    return submit(std::move(work), JobKind::cleanup);
  }

 private:
  class Pool;
  enum class JobKind : std::uint8_t { usual, cleanup };

  asio::awaitable<void> submit(std::function<void()> work, JobKind kind);

  std::shared_ptr<Pool> pool_;
};

}  // namespace bellhop
