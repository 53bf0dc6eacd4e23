#pragma once

#include "harness/check.hpp"

#include <boost/asio/awaitable.hpp>
#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>

#include <functional>
#include <memory>
#include <variant>

namespace bellhop::test {

template <class T>
class Pending;

/// Calls `condition` again and again until it holds, for a change that no event announces. The test
/// fails, rather than hang, if that takes a minute.
void poll_until(const std::function<bool()>& condition);

/// An event loop that a test turns by hand, so that the test reads from top to bottom.
class Loop {
 public:
  asio::any_io_executor executor() { return context_.get_executor(); }

  /// Runs all that is ready, and waits for nothing.
  void settle();

  /// Runs until `condition` holds. The test fails, rather than hang, if that takes too long.
  void until(const std::function<bool()>& condition, std::chrono::minutes patience = 1min);

  /// Runs until no work is left, which is when no other thread is using this loop any more.
  void run_out();

  /// Runs `action` as a handler of the loop, and then settles.
  void inside(const std::function<void()>& action);

  /// Runs `operation` until it has to wait.
  template <class T>
  Pending<T> start(asio::awaitable<T> operation) {
    return Pending<T>(*this, std::move(operation));
  }

  template <class T>
  T wait(asio::awaitable<T> operation) {
    return start(std::move(operation)).get();
  }

  template <class T>
  Error failure(asio::awaitable<T> operation) {
    return start(std::move(operation)).failure();
  }

 private:
  asio::io_context context_;
};

template <class T>
class Pending {
 public:
  Pending(Loop& loop, asio::awaitable<T> operation) : loop_(&loop) {
    auto on_done = [state = state_](std::exception_ptr error, auto... value) {
      state->done = true;
      state->error = std::move(error);
      ((state->value = std::move(value)), ...);
    };
    asio::co_spawn(loop.executor(), std::move(operation),
                   asio::bind_cancellation_slot(state_->signal.slot(), std::move(on_done)));
    loop.settle();
  }

  bool done() const { return state_->done; }

  void cancel() {
    loop_->inside([&] { state_->signal.emit(asio::cancellation_type::terminal); });
  }

  T get() {
    loop_->until([&] { return done(); });
    if (state_->error) std::rethrow_exception(state_->error);
    if constexpr (!std::is_void_v<T>) return std::move(state_->value);
  }

  Error failure() {
    return failure_of([&] { get(); });
  }

 private:
  struct State {
    asio::cancellation_signal signal;
    bool done = false;
    std::exception_ptr error;
    std::conditional_t<std::is_void_v<T>, std::monostate, T> value{};
  };

  Loop* loop_;
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace bellhop::test
