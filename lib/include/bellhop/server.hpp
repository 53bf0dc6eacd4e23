#pragma once

#include <bellhop/listener.hpp>
#include <bellhop/registry.hpp>
#include <bellhop/server_options.hpp>
#include <bellhop/transport.hpp>

#include <chrono>
#include <memory>
#include <string>
#include <vector>

namespace bellhop {

/// Serves a registry on any number of listeners and transports. For just one, `serve` is shorter.
///
/// The executor must run one handler at a time, as a strand or a one-thread `io_context` does.
/// Handlers run on it, and this object is used on it.
class Server {
 public:
  static constexpr bool is_tied_to_executor = true;

  using executor_type = asio::any_io_executor;

  Server(const executor_type& executor, Registry registry,
         const ServerOptions& options = ServerOptions());
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  /// Closes every connection, which cancels its calls.
  ~Server();

  executor_type get_executor() const;

  void listen(Listener listener);

  /// Serves one connection over `transport`, and completes when that has closed. Cancelling it
  /// closes the connection.
  ///
  /// If `access` has keys, the peer must prove one. The peer of a Unix socket is checked as a
  /// listener would check it, and that of a pipe is trusted. Any other transport needs keys or
  /// `no_auth`. A peer that is refused makes this throw.
  asio::awaitable<void> serve(Transport transport, const ListenOptions& access = ListenOptions());

  /// In the order in which they were added.
  std::vector<ListenerInfo> listeners() const;

  /// Stops accepting, and gives the listeners back. They still listen, so new peers wait in their
  /// backlog.
  std::vector<Listener> release_listeners();

  /// From now on every listener requires one of `keys`, and admits no other. Throws if there is
  /// none. It closes every connection, except for that of `spared` if that call is not yet over.
  void replace_keys(std::vector<PublicKey> keys);
  void replace_keys(std::vector<PublicKey> keys, const Call& spared);

  /// Sets a name that `hello` shows, by which a host tells clones of one snapshot apart.
  void set_instance(std::string instance);

  /// Counts memory that the program holds outside any call against the budget, in place of the last
  /// figure given. It is never refused; calls get `busy` sooner.
  void set_own_memory(std::size_t bytes);

  /// Stops accepting, sends `stopping`, gives calls `grace` to finish, cancels the rest, and closes
  /// every connection. Gives false if a handler is still running half a second after that. Call it
  /// again to wait longer.
  asio::awaitable<bool> stop(std::chrono::milliseconds grace);

  /// Includes the handlers of cancelled calls that have yet to return.
  bool has_running_handlers() const;

  /// After `stop`, takes calls again. It needs new listeners too.
  void resume();

  BELLHOP_TOKEN_OVERLOAD(serve)
  BELLHOP_TOKEN_OVERLOAD(stop)

 private:
  class Impl;
  std::shared_ptr<Impl> impl_;
};

/// Serves until it is cancelled. Then it stops as `Server::stop` does with no grace, and completes
/// once every handler has returned.
///
/// Handlers run on a strand of the caller's executor.
asio::awaitable<void> serve(Listener listener, Registry registry,
                            const ServerOptions& options = ServerOptions());

/// The same for one connection, as `Server::serve` takes it. It also completes when that closes.
asio::awaitable<void> serve(Transport transport, Registry registry,
                            const ServerOptions& options = ServerOptions(),
                            const ListenOptions& access = ListenOptions());

/// Either of those, with a completion token last. It runs on the handler's executor, so bind one to
/// a plain callback, or Asio's system threads are used.
template <class... Arguments>
  requires detail::EndsWithToken<Arguments...>
auto serve(Arguments&&... arguments) {
  return detail::launch_with_last(
      asio::system_executor(),
      [](auto&&... rest) { return bellhop::serve(static_cast<decltype(rest)>(rest)...); },
      std::forward<Arguments>(arguments)...);
}

}  // namespace bellhop
