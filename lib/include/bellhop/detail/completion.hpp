#pragma once

#include <bellhop/detail/block_cache.hpp>
#include <bellhop/error.hpp>
#include <bellhop/namespaces.hpp>

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/associated_allocator.hpp>
#include <boost/asio/associated_cancellation_slot.hpp>
#include <boost/asio/associated_executor.hpp>
#include <boost/asio/bind_allocator.hpp>
#include <boost/asio/dispatch.hpp>
#include <boost/asio/system_executor.hpp>

#include <exception>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

// A type-erased completion handler. Asio has `any_completion_handler` for this, but moving one
// overflows the stack in Boost 1.81.

namespace bellhop::detail {

/// The value of an operation that has no result.
struct Nothing {};

/// A stored completion handler. It keeps the handler's executor from running out of work.
// NOLINTNEXTLINE(*-virtual-class-destructor): `destroy` frees it.
class StoredHandler {
 public:
  struct Deleter {
    void operator()(StoredHandler* handler) const noexcept { handler->destroy(); }
  };
  using Pointer = std::unique_ptr<StoredHandler, Deleter>;

  StoredHandler(const StoredHandler&) = delete;
  StoredHandler& operator=(const StoredHandler&) = delete;

  const asio::any_io_executor& executor() const { return work_; }

  /// Queues the handler on its executor.
  static void post(Pointer handler, std::exception_ptr error);
  /// The same, with the error `closed`. It does nothing for a null pointer.
  static void abandon(Pointer handler) noexcept;

 protected:
  explicit StoredHandler(const asio::any_io_executor& executor);
  virtual ~StoredHandler();

 private:
  /// Both of these free this object.
  virtual void invoke(std::exception_ptr error) = 0;
  virtual void destroy() noexcept = 0;

  asio::any_io_executor work_;
};

/// A stored handler, with room for the operation's value.
template <class T>
// NOLINTNEXTLINE(*-virtual-class-destructor): `destroy` frees it.
struct StoredHandlerFor : StoredHandler {
  explicit StoredHandlerFor(const asio::any_io_executor& executor) : StoredHandler(executor) {}
  std::optional<T> value;
};

/// Completes one asynchronous operation with a `T` or an error. Any thread may do so.
///
/// The handler always runs later, on its own executor, so it never re-enters the code that
/// completes it. It runs exactly once: destroying an unused completion fails it with `closed`.
template <class T>
class Completion {
 public:
  Completion() = default;
  explicit Completion(StoredHandlerFor<T>* handler) : handler_(handler) {}
  Completion(const Completion&) = delete;
  Completion& operator=(const Completion&) = delete;
  Completion(Completion&&) noexcept = default;
  Completion& operator=(Completion&& other) noexcept {
    if (auto old = std::exchange(handler_, std::move(other.handler_))) {
      StoredHandler::abandon(std::move(old));
    }
    return *this;
  }
  ~Completion() {
    if (handler_) StoredHandler::abandon(std::move(handler_));
  }

  explicit operator bool() const { return handler_ != nullptr; }
  const asio::any_io_executor& executor() const { return handler_->executor(); }

  /// This and `fail` do nothing if the operation is already complete.
  void succeed(T&& value = T()) {
    if (!handler_) return;
    handler_->value.emplace(std::move(value));
    StoredHandler::post(std::move(handler_), nullptr);
  }

  void fail(std::exception_ptr error) {
    if (handler_) StoredHandler::post(std::move(handler_), std::move(error));
  }

 private:
  std::unique_ptr<StoredHandlerFor<T>, StoredHandler::Deleter> handler_;
};

/// Whether a handler names an executor for I/O. One that names none gets `system_executor`, or in a
/// later Boost, `inline_executor`.
template <class Handler, class Executor = asio::associated_executor_t<Handler>>
inline constexpr bool has_io_executor =
    std::is_constructible_v<asio::any_io_executor, Executor> &&
    !std::is_same_v<Executor, asio::system_executor> &&
    !std::is_same_v<Executor, asio::associated_executor_t<void (*)()>>;

/// `Convert` turns the value into the handler's argument, and may throw to fail the operation. If
/// it gives `Nothing`, the handler gets only the error. `Failure` is the type of that error.
template <class T, class Failure, class Handler, class Convert>
// NOLINTNEXTLINE(*-virtual-class-destructor): `destroy` frees it.
class StoredHandlerOf final : public StoredHandlerFor<T> {
 public:
  StoredHandlerOf(Handler&& handler, Convert&& convert, const asio::any_io_executor& executor)
      : StoredHandlerFor<T>(executor), handler_(std::move(handler)), convert_(std::move(convert)) {}

  static Completion<T> create(Handler&& handler, Convert convert,
                              const asio::any_io_executor& executor) {
    Allocator allocator = allocator_of(handler);
    StoredHandlerOf* memory = std::allocator_traits<Allocator>::allocate(allocator, 1);
    try {
      return Completion<T>(
          std::construct_at(memory, std::move(handler), std::move(convert), executor));
    } catch (...) {
      std::allocator_traits<Allocator>::deallocate(allocator, memory, 1);
      throw;
    }
  }

 private:
  using Result = std::invoke_result_t<Convert&, T>;
  using Allocator =
      std::allocator_traits<asio::associated_allocator_t<Handler, BlockAllocator<char>>>::
          template rebind_alloc<StoredHandlerOf>;

  static Allocator allocator_of(const Handler& handler) {
    return Allocator(asio::get_associated_allocator(handler, BlockAllocator<char>()));
  }

  /// Frees this object, and gives the handler, which may own the memory that was used.
  Handler release() noexcept {
    Allocator allocator = allocator_of(handler_);
    Handler handler = std::move(handler_);
    std::destroy_at(this);
    std::allocator_traits<Allocator>::deallocate(allocator, this, 1);
    return handler;
  }

  void destroy() noexcept override { release(); }

  Result convert(std::exception_ptr& error) noexcept {
    try {
      if (this->value) return convert_(std::move(*this->value));
    } catch (...) {
      error = std::current_exception();
    }
    return Result();
  }

  void invoke(std::exception_ptr error) override {
    Result result = convert(error);
    Handler handler = release();
    if constexpr (has_io_executor<Handler>) {
      call(handler, error, result);
    } else {
      const auto executor = asio::get_associated_executor(handler);
      const auto allocator = asio::get_associated_allocator(handler);
      auto work = [handler = std::move(handler), error = std::move(error),
                   result = std::move(result)]() mutable { call(handler, error, result); };
      asio::dispatch(executor, asio::bind_allocator(allocator, std::move(work)));
    }
  }

  static void call(Handler& handler, std::exception_ptr& error, Result& result) {
    // Only here, on the caller's executor, is the slot safe from a concurrent emit.
    asio::get_associated_cancellation_slot(handler).clear();
    Failure failure;
    if constexpr (std::is_same_v<Failure, std::exception_ptr>) {
      failure = std::move(error);
    } else if (error) {
      failure = Error::from(error).code();
    }
    if constexpr (std::is_same_v<Result, Nothing>) {
      std::move(handler)(std::move(failure));
    } else {
      std::move(handler)(std::move(failure), std::move(result));
    }
  }

  Handler handler_;
  [[no_unique_address]] Convert convert_;
};

struct KeepValue {
  template <class T>
  T operator()(T value) const {
    return value;
  }
};

struct DropValue {
  template <class T>
  Nothing operator()(const T& /*value*/) const {
    return {};
  }
};

/// Stores `handler`, which is to run on `executor`.
template <class T, class Failure = std::exception_ptr, class Handler, class Convert = KeepValue>
Completion<T> make_completion(Handler handler, const asio::any_io_executor& executor,
                              Convert convert = Convert()) {
  return StoredHandlerOf<T, Failure, Handler, Convert>::create(std::move(handler),
                                                               std::move(convert), executor);
}

}  // namespace bellhop::detail
