#pragma once

#include <bellhop/detail/completion.hpp>

#include <boost/asio/async_result.hpp>
#include <boost/asio/awaitable.hpp>
#include <boost/asio/cancellation_type.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace bellhop {

using detail::Completion;
using detail::Nothing;

/// Calls `cancel` on terminal or partial cancellation. Total cancellation is ignored, because it
/// promises that there were no side effects, and a call may have had some.
template <class Cancel>
void on_cancellation(asio::cancellation_slot slot, Cancel cancel) {
  if (!slot.is_connected()) return;
  slot.assign([cancel = std::move(cancel)](asio::cancellation_type type) {
    using enum asio::cancellation_type;
    if ((type & (terminal | partial)) != none) cancel();
  });
}

/// Suspends a coroutine, and calls `start(Completion<T>, cancellation_slot)`, which arranges for it
/// to resume. With `Nothing` for `T`, the coroutine gets no value.
///
/// Call it from a plain function that returns the awaitable: g++ 12 miscompiles a capturing lambda
/// that is written inside a `co_await` expression.
template <class T, class Start>
auto suspend(Start start) {
  using Signature = std::conditional_t<std::is_same_v<T, Nothing>, void(std::exception_ptr),
                                       void(std::exception_ptr, T)>;
  return asio::async_initiate<const asio::use_awaitable_t<>, Signature>(
      [start = std::move(start)](auto handler) mutable {
        const auto slot = asio::get_associated_cancellation_slot(handler);
        const asio::any_io_executor executor = asio::get_associated_executor(handler);
        start(detail::make_completion<T>(std::move(handler), executor), slot);
      },
      asio::use_awaitable);
}

template <class T>
asio::awaitable<void> drop_result(asio::awaitable<T> operation) {
  co_await std::move(operation);
}

}  // namespace bellhop
