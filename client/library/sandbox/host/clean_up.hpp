#pragma once

#include <bellhop/namespaces.hpp>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/this_coro.hpp>

#include <exception>
#include <functional>

namespace bellhop::sandbox {

/// Cleans up after `failure`, which it may replace with a better error.
using CleanUp = std::function<asio::awaitable<void>(std::exception_ptr& failure)>;

/// Awaits `work`. If that fails or is cancelled, it awaits `clean_up`, and then throws the failure.
inline asio::awaitable<void> with_clean_up(asio::awaitable<void> work, CleanUp clean_up) {
  const bool used_to_throw = co_await asio::this_coro::throw_if_cancelled();
  std::exception_ptr failure;
  try {
    co_return co_await std::move(work);
  } catch (...) {
    failure = std::current_exception();
  }
  co_await asio::this_coro::throw_if_cancelled(false);
  try {
    co_await clean_up(failure);
  } catch (const std::exception&) {  // NOLINT(*-empty-catch): the first failure is the cause.
  }
  co_await asio::this_coro::throw_if_cancelled(used_to_throw);
  std::rethrow_exception(failure);
}

}  // namespace bellhop::sandbox
