#include "support/retry.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/this_coro.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace bellhop {

asio::awaitable<void> Backoff::pause() {
  const asio::any_io_executor executor = co_await asio::this_coro::executor;
  asio::steady_timer timer(executor, std::exchange(next_, std::min(2 * next_, maximum_)));
  const auto [cancelled] = co_await timer.async_wait(asio::as_tuple(asio::use_awaitable));
  if (cancelled) {
    throw Error(Errc::cancelled, "the wait was cancelled").with_delivery(Delivery::unknown);
  }
}

}  // namespace bellhop
