#pragma once

#include "support/time.hpp"

#include <bellhop/error.hpp>
#include <bellhop/namespaces.hpp>

#include <boost/asio/awaitable.hpp>

#include <functional>

namespace bellhop {

/// Pauses between attempts. Each pause is twice the one before, up to a maximum.
class Backoff {
 public:
  Backoff(Duration first, Duration maximum) : next_(first), maximum_(maximum) {}

  /// Throws `cancelled` if the coroutine is cancelled.
  asio::awaitable<void> pause();

 private:
  Duration next_;
  Duration maximum_;
};

using ShouldRetry = std::function<bool(const Error& error)>;

/// Awaits `attempt()` until it succeeds, or fails with an error that `should_retry` refuses.
template <class Attempt>
std::invoke_result_t<Attempt&> retry(Attempt attempt, ShouldRetry should_retry, Backoff backoff) {
  for (;;) {
    try {
      co_return co_await attempt();
    } catch (const Error& error) {
      if (!should_retry(error)) throw;
    }
    co_await backoff.pause();
  }
}

}  // namespace bellhop
