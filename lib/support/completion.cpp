#include <bellhop/detail/completion.hpp>
#include <bellhop/error.hpp>

#include <boost/asio/io_context.hpp>

namespace bellhop::detail {
namespace {

// Most callers are on a plain `io_context`, and each property that is asked of it through an
// `any_io_executor` costs hundreds of instructions.
using Loop = asio::io_context::executor_type;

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

Waiter::Waiter(const asio::any_io_executor& executor) : work_(work_on(executor)) {}

Waiter::~Waiter() = default;

void Waiter::wake(std::unique_ptr<Waiter> waiter, std::exception_ptr error) {
  // A copy, since another thread may run and destroy the waiter before `execute` returns.
  // NOLINTNEXTLINE(performance-unnecessary-value-param)
  const auto resume_on = [&](auto executor) {
    executor.execute([waiter = std::move(waiter), error = std::move(error)]() mutable {
      waiter->resume(std::move(error));
    });
  };
  const auto* loop = waiter->work_.target<LoopWork>();
  loop != nullptr ? resume_on(*loop) : resume_on(waiter->work_);
}

void Waiter::abandon(std::unique_ptr<Waiter> waiter) noexcept {
  if (!waiter) return;
  const Error error(Errc::closed, "the connection's execution context has shut down");
  wake(std::move(waiter), std::make_exception_ptr(error.with_delivery(Delivery::unknown)));
}

}  // namespace bellhop::detail
