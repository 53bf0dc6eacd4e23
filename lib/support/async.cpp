#include "support/suspend.hpp"

#include <bellhop/detail/async.hpp>

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/strand.hpp>

namespace bellhop::detail {

void spawn_cancellable(const asio::any_io_executor& executor, asio::awaitable<void> coroutine,
                       asio::cancellation_slot slot) {
  if (!slot.is_connected()) {
    asio::co_spawn(executor, std::move(coroutine), asio::detached);
    return;
  }

  // In Boost 1.81, a cancellation that `co_spawn` has to queue may outlive its coroutine. So the
  // coroutine gets a signal of its own, which is emitted only on its strand, and only if it lives.
  const asio::any_io_executor strand = asio::make_strand(executor);
  const auto signal = std::make_shared<asio::cancellation_signal>();
  on_cancellation(slot, [strand, weak = std::weak_ptr(signal)] {
    asio::post(strand, [weak] {
      if (const auto alive = weak.lock()) alive->emit(asio::cancellation_type::terminal);
    });
  });
  asio::co_spawn(strand, std::move(coroutine),
                 asio::bind_cancellation_slot(signal->slot(),
                                              [signal](const std::exception_ptr& /*none*/) {}));
}

}  // namespace bellhop::detail
