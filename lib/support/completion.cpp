#include <bellhop/detail/completion.hpp>
#include <bellhop/error.hpp>

#include <boost/asio/post.hpp>

namespace bellhop::detail {

Waiter::Waiter(const asio::any_io_executor& executor)
    : work_(asio::prefer(executor, asio::execution::outstanding_work_t::tracked)) {}

Waiter::~Waiter() = default;

void Waiter::wake(std::unique_ptr<Waiter> waiter, std::exception_ptr error) {
  // A copy, since another thread may run and destroy the waiter before `execute` returns.
  const auto executor = asio::require(waiter->work_, asio::execution::blocking_t::never);
  executor.execute([waiter = std::move(waiter), error = std::move(error)]() mutable {
    waiter->resume(std::move(error));
  });
}

void Waiter::abandon(std::unique_ptr<Waiter> waiter) noexcept {
  if (!waiter) return;
  const Error error(Errc::closed, "the connection's execution context has shut down");
  wake(std::move(waiter), std::make_exception_ptr(error.with_delivery(Delivery::unknown)));
}

}  // namespace bellhop::detail
