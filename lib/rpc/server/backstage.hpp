#pragma once

#include "rpc/server/dispatcher.hpp"
#include "support/access.hpp"
#include "transport/listening_socket.hpp"
#include "wire/piped.hpp"

#include <bellhop/server.hpp>

namespace bellhop::rpc {

/// What the agent needs of a server beyond its public interface.
class Backstage {
 public:
  /// One whose budget the agent draws on too, for what it holds outside any call.
  static Server make_server(const asio::any_io_executor& executor, Registry registry,
                            const ServerOptions& options,
                            std::shared_ptr<wire::MemoryBudget> budget) {
    return Server(std::make_shared<Dispatcher>(executor, std::move(registry), values_of(options),
                                               std::move(budget)));
  }

  static void set_dialects(Server& server, DialectChooser chooser);

  /// The server accepts no more. The sockets still listen, so callers wait in their backlog.
  static std::vector<std::unique_ptr<transport::ListeningSocket>> release_listeners(Server& server);

  static bool has_handlers(const Server& server);

  /// After `stop`, takes calls again on whatever it is then given to listen on.
  static void resume(Server& server);

  /// Whether a stream may be given `write_piped`, which is otherwise as `Stream::write`. The
  /// process must ignore SIGPIPE.
  static bool takes_pipes(const Stream& stream);
  static asio::awaitable<void> write_piped(Stream& stream, std::string channel, wire::Piped bytes);

  /// Lets this much more input wait, once the stream has started. The handler pays for it.
  static void widen_input(Stream& stream, std::size_t bytes);

  static Listener to_listener(std::unique_ptr<transport::ListeningSocket> socket) {
    return Listener(std::move(socket));
  }
};

}  // namespace bellhop::rpc
