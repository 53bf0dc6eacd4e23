#pragma once

#include <bellhop/namespaces.hpp>

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/associated_cancellation_slot.hpp>
#include <boost/asio/associated_executor.hpp>
#include <boost/asio/dispatch.hpp>
#include <boost/asio/system_executor.hpp>

#include <exception>
#include <memory>
#include <type_traits>
#include <utility>

// Asio's `any_completion_handler` would serve, but moving one overflows the stack in Boost 1.81.
namespace bellhop::detail {

/// A handler that waits for its result, and keeps its executor from running out of work.
class Waiter {
 public:
  Waiter(const Waiter&) = delete;
  Waiter& operator=(const Waiter&) = delete;
  virtual ~Waiter();

  const asio::any_io_executor& executor() const { return work_; }

  static void wake(std::unique_ptr<Waiter> waiter, std::exception_ptr error);
  static void abandon(std::unique_ptr<Waiter> waiter) noexcept;

 protected:
  explicit Waiter(const asio::any_io_executor& executor);

 private:
  virtual void resume(std::exception_ptr error) = 0;

  asio::any_io_executor work_;
};

template <class T>
struct WaiterFor : Waiter {
  explicit WaiterFor(const asio::any_io_executor& executor) : Waiter(executor) {}
  T value{};
};

/// The right to finish one asynchronous operation, from any thread.
///
/// The handler always runs later, on its own executor, so a caller never re-enters the code that
/// completes it. It runs exactly once: a completion that is dropped fails with `closed`.
template <class T>
class Completion {
 public:
  Completion() = default;
  explicit Completion(std::unique_ptr<WaiterFor<T>> waiter) : waiter_(std::move(waiter)) {}
  Completion(const Completion&) = delete;
  Completion& operator=(const Completion&) = delete;
  Completion(Completion&&) noexcept = default;
  Completion& operator=(Completion&& other) noexcept {
    Waiter::abandon(std::exchange(waiter_, std::move(other.waiter_)));
    return *this;
  }
  ~Completion() {
    if (waiter_) Waiter::abandon(std::move(waiter_));
  }

  explicit operator bool() const { return waiter_ != nullptr; }
  const asio::any_io_executor& executor() const { return waiter_->executor(); }

  /// Does nothing once the operation is finished, and neither does `fail`.
  void succeed(T&& value = T()) {
    if (!waiter_) return;
    waiter_->value = std::move(value);
    Waiter::wake(std::move(waiter_), nullptr);
  }

  void fail(std::exception_ptr error) {
    if (waiter_) Waiter::wake(std::move(waiter_), std::move(error));
  }

 private:
  std::unique_ptr<WaiterFor<T>> waiter_;
};

/// A handler that names none gets `system_executor`, or from a later Boost `inline_executor`.
template <class Handler, class Executor = asio::associated_executor_t<Handler>>
inline constexpr bool has_io_executor =
    std::is_constructible_v<asio::any_io_executor, Executor> &&
    !std::is_same_v<Executor, asio::system_executor> &&
    !std::is_same_v<Executor, asio::associated_executor_t<void (*)()>>;

/// `Convert` turns the value into the handler's argument, and may throw to fail the operation.
template <class T, class Handler, class Convert>
class HandlerWaiter final : public WaiterFor<T> {
 public:
  HandlerWaiter(Handler handler, const asio::any_io_executor& executor)
      : WaiterFor<T>(executor), handler_(std::move(handler)) {}

 private:
  void resume(std::exception_ptr error) override {
    if constexpr (has_io_executor<Handler>) {
      invoke(handler_, std::move(error), this->value);
    } else {
      const auto executor = asio::get_associated_executor(handler_);
      asio::dispatch(executor, [handler = std::move(handler_), error = std::move(error),
                                value = std::move(this->value)]() mutable {
        invoke(handler, std::move(error), value);
      });
    }
  }

  static void invoke(Handler& handler, std::exception_ptr error, T& value) {
    // Only here, on the caller's executor, is the slot safe from a concurrent emit.
    asio::get_associated_cancellation_slot(handler).clear();
    std::invoke_result_t<Convert, T> result{};
    try {
      if (!error) result = Convert()(std::move(value));
    } catch (...) {
      error = std::current_exception();
    }
    std::move(handler)(std::move(error), std::move(result));
  }

  Handler handler_;
};

struct Unchanged {
  template <class T>
  T operator()(T value) const {
    return value;
  }
};

/// `fallback()` gives the executor for a handler that has none of its own.
template <class T, class Convert = Unchanged, class Handler, class Fallback>
Completion<T> make_completion(Handler handler, const Fallback& fallback) {
  const auto executor = [&]() -> asio::any_io_executor {
    if constexpr (has_io_executor<Handler>) {
      return asio::get_associated_executor(handler);
    } else {
      return fallback();
    }
  }();
  return Completion<T>(
      std::make_unique<HandlerWaiter<T, Handler, Convert>>(std::move(handler), executor));
}

}  // namespace bellhop::detail
