#include "rpc/strand.hpp"
#include "support/suspend.hpp"
#include "support/time.hpp"

#include <bellhop/server.hpp>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/this_coro.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace bellhop {
namespace {

/// It ignores cancellation, because in Asio 1.81, one that crosses to another executor can outlive
/// what it points to.
asio::awaitable<void> stop_and_wait(Server& server) {
  for (bool stopped = false; !stopped;) {
    stopped = co_await asio::co_spawn(server.get_executor(), server.stop(Duration::zero()),
                                      asio::use_awaitable);
  }
}

asio::awaitable<void> serve_listener(Listener listener, Registry registry, ServerOptions options) {
  const auto executor = co_await asio::this_coro::executor;
  Server server(rpc::Strand::over(executor).executor(), std::move(registry), options);
  server.listen(std::move(listener));

  asio::steady_timer until_cancelled(executor, never);
  co_await until_cancelled.async_wait(asio::as_tuple(asio::use_awaitable));

  co_await asio::this_coro::reset_cancellation_state(asio::disable_cancellation());
  co_await stop_and_wait(server);
  co_await asio::this_coro::reset_cancellation_state();  // The caller shares this state.
}

/// Runs `Server::serve` on the server's strand, from a coroutine on any executor.
asio::awaitable<void> serve_on_strand(Server& server, Transport transport,
                                      const ListenOptions& access) {
  return suspend<Nothing>([executor = server.get_executor(),
                           work = server.serve(std::move(transport), access)](
                              Completion<Nothing> done, asio::cancellation_slot slot) mutable {
    detail::spawn_cancellable(executor, detail::await_into(std::move(work), std::move(done)), slot);
  });
}

asio::awaitable<void> serve_transport(Transport transport, Registry registry, ServerOptions options,
                                      ListenOptions access) {
  const auto executor = co_await asio::this_coro::executor;
  Server server(rpc::Strand::over(executor).executor(), std::move(registry), options);

  std::optional<Error> failure;
  try {
    co_await serve_on_strand(server, std::move(transport), access);
  } catch (...) {
    failure = Error::from(std::current_exception());
  }

  co_await asio::this_coro::reset_cancellation_state(asio::disable_cancellation());
  co_await stop_and_wait(server);
  co_await asio::this_coro::reset_cancellation_state();
  if (failure && failure->errc() != Errc::cancelled) throw Error(*failure);
}

}  // namespace

asio::awaitable<void> serve(Listener listener, Registry registry, const ServerOptions& options) {
  return serve_listener(std::move(listener), std::move(registry), options);
}

asio::awaitable<void> serve(Transport transport, Registry registry, const ServerOptions& options,
                            const ListenOptions& access) {
  return serve_transport(std::move(transport), std::move(registry), options, access);
}

}  // namespace bellhop
