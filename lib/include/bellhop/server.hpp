#pragma once

#include <bellhop/listener.hpp>
#include <bellhop/registry.hpp>
#include <bellhop/server_options.hpp>

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/awaitable.hpp>

#include <chrono>
#include <memory>
#include <string>
#include <vector>

namespace bellhop {

namespace rpc {
class Dispatcher;
}

/// Serves a registry on any number of listeners. For one listener, `serve` is shorter.
///
/// The executor must run one handler at a time, as a strand or a one-thread `io_context` does.
/// Handlers run on it, and this object is used on it.
class Server {
 public:
  Server(const asio::any_io_executor& executor, Registry registry,
         const ServerOptions& options = ServerOptions());
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  /// Hangs up on every peer, which cancels their calls.
  ~Server();

  void listen(Listener listener);

  /// In the order in which they were added.
  std::vector<ListenerInfo> listeners() const;

  /// From now on every listener requires one of `keys`, and admits no other. Throws if there is
  /// none. Hangs up on every peer but the one that made `spared`, if that call is not yet over.
  void replace_keys(std::vector<PublicKey> keys);
  void replace_keys(std::vector<PublicKey> keys, const Call& spared);

  /// A name that `hello` shows, by which a host tells clones of one snapshot apart.
  void set_instance(std::string instance);

  /// Counts memory that the program holds outside any call against the budget, in place of the last
  /// figure given. It is never refused; calls get `busy` sooner.
  void set_own_memory(std::size_t bytes);

  /// Stops accepting, sends `stopping`, gives calls `grace` to finish, cancels the rest, and hangs
  /// up. Gives false if a handler is still running half a second after that; call it again to wait
  /// longer.
  asio::awaitable<bool> stop(std::chrono::milliseconds grace);

 private:
  friend class rpc::Backstage;
  class Impl;
  explicit Server(std::shared_ptr<rpc::Dispatcher> dispatcher);

  std::shared_ptr<Impl> impl_;
};

/// Serves until it is cancelled, then stops as `Server::stop` does with no grace, and returns once
/// every handler has.
///
/// Handlers run on a strand of the caller's executor.
asio::awaitable<void> serve(Listener listener, Registry registry,
                            const ServerOptions& options = ServerOptions());

}  // namespace bellhop
