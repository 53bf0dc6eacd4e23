#include <bellhop/detail/completion.hpp>

#include <boost/asio/io_context.hpp>

namespace bellhop::detail {
namespace {

// Most callers are on a plain `io_context`. It gets a path of its own, because each property that
// is asked of it through an `any_io_executor` costs hundreds of instructions.
using Loop = asio::io_context::executor_type;

/// An executor that counts as outstanding work, and never runs a function inline.
template <class Executor>
auto as_later_work(const Executor& executor) {
  return asio::require(asio::prefer(executor, asio::execution::outstanding_work_t::tracked),
                       asio::execution::blocking_t::never);
}

using LoopWork = decltype(as_later_work(std::declval<Loop>()));

asio::any_io_executor work_on(const asio::any_io_executor& executor) {
  if (const auto* loop = executor.target<Loop>()) return as_later_work(*loop);
  return as_later_work(executor);
}

}  // namespace

StoredHandler::StoredHandler(const asio::any_io_executor& executor) : work_(work_on(executor)) {}

StoredHandler::~StoredHandler() = default;

void StoredHandler::post(Pointer handler, std::exception_ptr error) {
  // It takes a copy, since another thread may run and free the handler before `execute` returns.
  // NOLINTNEXTLINE(performance-unnecessary-value-param)
  const auto invoke_on = [&](auto executor) {
    executor.execute([handler = std::move(handler), error = std::move(error)]() mutable {
      handler.release()->invoke(std::move(error));
    });
  };
  const auto* loop = handler->work_.target<LoopWork>();
  if (loop == nullptr) {
    invoke_on(handler->work_);
  } else {
    invoke_on(asio::require(*loop, asio::execution::allocator(BlockAllocator<char>())));
  }
}

void StoredHandler::abandon(Pointer handler) noexcept {
  if (!handler) return;
  const Error error(Errc::closed, "the connection's execution context has shut down");
  post(std::move(handler), std::make_exception_ptr(error.with_delivery(Delivery::unknown)));
}

}  // namespace bellhop::detail
