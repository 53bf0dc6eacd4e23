#include "rpc/strand.hpp"
#include "support/time.hpp"

#include <bellhop/server.hpp>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/this_coro.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace bellhop {
namespace {

asio::awaitable<void> serve_until_cancelled(Listener listener, Registry registry,
                                            ServerOptions options) {
  const auto executor = co_await asio::this_coro::executor;
  const asio::any_io_executor strand = rpc::Strand::over(executor).executor();
  Server server(strand, std::move(registry), options);
  server.listen(std::move(listener));

  asio::steady_timer until_cancelled(executor, never);
  co_await until_cancelled.async_wait(asio::as_tuple(asio::use_awaitable));

  // In Asio 1.81, a cancellation that crosses to another executor can outlive what it points to.
  co_await asio::this_coro::reset_cancellation_state(asio::disable_cancellation());
  for (bool stopped = false; !stopped;) {
    stopped = co_await asio::co_spawn(strand, server.stop(Duration::zero()), asio::use_awaitable);
  }
  co_await asio::this_coro::reset_cancellation_state();  // It is the caller's too.
}

}  // namespace

asio::awaitable<void> serve(Listener listener, Registry registry, const ServerOptions& options) {
  return serve_until_cancelled(std::move(listener), std::move(registry), options);
}

}  // namespace bellhop
