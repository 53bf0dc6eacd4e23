#include "rpc/server/backstage.hpp"
#include "rpc/server/server_call.hpp"
#include "rpc/server/server_session.hpp"
#include "rpc/server/session_set.hpp"
#include "rpc/socket_link.hpp"
#include "support/access.hpp"
#include "support/encoding.hpp"
#include "transport/acceptor.hpp"
#include "wire/error.hpp"
#include "wire/native_dialect.hpp"

#include <bellhop/server.hpp>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/dispatch.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <fmt/format.h>

namespace bellhop {
namespace {

using namespace std::chrono_literals;

/// For last answers to be written and cancelled handlers to unwind.
constexpr Duration time_to_wind_down = 500ms;

/// One write that never waits: a refused peer gets no session, and a new socket has room for it.
void turn_away(int socket, const Error& error) {
  const json::value payload = wire::encode_error(error);
  std::string frame;
  wire::NativeDialect(wire::Role::server).encode({.type = wire::Type::response}, &payload, frame);
  ::send(socket, frame.data(), frame.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
}

}  // namespace

class Server::Impl : public std::enable_shared_from_this<Impl> {
 public:
  explicit Impl(std::shared_ptr<rpc::Dispatcher> dispatcher)
      : dispatcher_(std::move(dispatcher)),
        change_(executor()),
        own_memory_(dispatcher_->budget().get()) {}

  const asio::any_io_executor& executor() const { return dispatcher_->executor(); }

  void accept_from(const std::shared_ptr<transport::Acceptor>& acceptor) {
    acceptors_.push_back(acceptor);
    if (replacement_keys_) acceptor->listener().replace_keys(replacement_keys_);
    acceptor->start(
        [this, &listener = acceptor->listener()](Socket socket, transport::Credentials caller) {
          welcome(listener, std::move(socket), std::move(caller));
        },
        [this](int socket) {
          refuse(socket, "a peer",
                 Error(Errc::too_many_clients, "the server has no descriptor left"));
        },
        [this](std::string_view message) { dispatcher_->log(LogLevel::error, message); });
  }

  std::vector<ListenerInfo> listeners() const {
    std::vector<ListenerInfo> listeners;
    listeners.reserve(acceptors_.size());
    for (const auto& acceptor : acceptors_) listeners.push_back(acceptor->listener().info());
    return listeners;
  }

  void replace_keys(std::vector<PublicKey> keys, const rpc::ServerSession* spared) {
    if (keys.empty()) throw Error(Errc::invalid_params, "the list of keys is empty");
    replacement_keys_ = std::make_shared<const auth::AuthorizedKeys>(std::move(keys), std::nullopt);
    for (const auto& acceptor : acceptors_) acceptor->listener().replace_keys(replacement_keys_);
    sessions_.for_each([&](rpc::ServerSession& session) {
      session.gate().replace_keys(replacement_keys_);
      if (&session != spared) session.on_lost("the keys were replaced");
    });
  }

  void set_instance(std::string instance) { dispatcher_->set_instance(std::move(instance)); }

  void set_dialects(rpc::DialectChooser chooser) { dispatcher_->set_dialects(std::move(chooser)); }

  std::vector<std::unique_ptr<transport::ListeningSocket>> release_listeners() {
    std::vector<std::unique_ptr<transport::ListeningSocket>> sockets;
    sockets.reserve(acceptors_.size());
    for (const auto& acceptor : std::exchange(acceptors_, {}))
      sockets.push_back(acceptor->release());
    return sockets;
  }

  bool has_handlers() const { return dispatcher_->handlers() > 0; }
  void resume() { dispatcher_->end_stopping(); }

  void set_own_memory(std::size_t bytes) { own_memory_.set(bytes); }

  static asio::awaitable<bool> stop(std::shared_ptr<Impl> self, Duration grace) {
    const rpc::Dispatcher& dispatcher = *self->dispatcher_;
    self->begin_stopping();

    Time limit = Clock::now() + std::min(grace, max_wait_time);
    while (dispatcher.counters().calls_in_flight > 0 && Clock::now() < limit) {
      co_await self->wait_for_change(limit);
    }
    self->sessions_.for_each(&rpc::ServerSession::finish);

    limit = Clock::now() + time_to_wind_down;
    while (dispatcher.counters().connections + dispatcher.handlers() > 0 && Clock::now() < limit) {
      co_await self->wait_for_change(limit);
    }
    self->hang_up();
    co_return dispatcher.handlers() == 0;
  }

  void hang_up() {
    stop_accepting();
    sessions_.for_each([](rpc::ServerSession& session) { session.on_lost("the server stopped"); });
  }

 private:
  void welcome(const transport::ListeningSocket& listener, Socket socket,
               transport::Credentials caller) {
    std::optional<Error> refusal = transport::check_peer(caller, listener.options(), ::geteuid());
    Peer& peer = caller.peer;
    if (!refusal) refusal = dispatcher_->why_no_place();
    if (refusal) {
      refuse(socket.native_handle(), rpc::describe(peer), *refusal);
      return;
    }

    auto session =
        std::make_shared<rpc::ServerSession>(dispatcher_, std::move(peer), listener.keys());
    sessions_.add(session);
    rpc::run_on_socket(std::move(session), std::move(socket));
  }

  void refuse(int socket, std::string_view who, const Error& reason) const {
    dispatcher_->log_of_peer(LogLevel::warning,
                             fmt::format("refusing {}: {}", who, reason.message()));
    turn_away(socket, reason);
  }

  void begin_stopping() {
    stop_accepting();
    dispatcher_->begin_stopping([weak = weak_from_this()] {
      if (const auto self = weak.lock()) self->change_.cancel();
    });
    sessions_.for_each(&rpc::ServerSession::announce_stopping);
  }

  void stop_accepting() {
    for (const auto& acceptor : std::exchange(acceptors_, {})) acceptor->close();
  }

  asio::awaitable<std::tuple<boost::system::error_code>> wait_for_change(Time limit) {
    change_.expires_at(limit);
    return change_.async_wait(asio::as_tuple(asio::use_awaitable));
  }

  std::shared_ptr<rpc::Dispatcher> dispatcher_;
  asio::steady_timer change_;
  wire::MemoryReservation own_memory_;
  std::vector<std::shared_ptr<transport::Acceptor>> acceptors_;
  rpc::SessionSet sessions_;
  transport::ListeningSocket::Keys replacement_keys_;
};

Server::Server(const asio::any_io_executor& executor, Registry registry,
               const ServerOptions& options)
    : Server(std::make_shared<rpc::Dispatcher>(executor, std::move(registry), values_of(options))) {
}

Server::Server(std::shared_ptr<rpc::Dispatcher> dispatcher)
    : impl_(std::make_shared<Impl>(std::move(dispatcher))) {}

Server::~Server() {
  asio::dispatch(impl_->executor(), [impl = impl_] { impl->hang_up(); });
}

void Server::listen(Listener listener) {
  auto acceptor =
      std::make_shared<transport::Acceptor>(impl_->executor(), std::move(listener.socket_));
  asio::dispatch(impl_->executor(),
                 [impl = impl_, acceptor = std::move(acceptor)] { impl->accept_from(acceptor); });
}

std::vector<ListenerInfo> Server::listeners() const { return impl_->listeners(); }

void Server::replace_keys(std::vector<PublicKey> keys) {
  impl_->replace_keys(std::move(keys), nullptr);
}

void Server::replace_keys(std::vector<PublicKey> keys, const Call& spared) {
  const auto& call = dynamic_cast<const rpc::ServerCall&>(spared);
  impl_->replace_keys(std::move(keys), call.is_over() ? nullptr : &call.session());
}

void Server::set_instance(std::string instance) {
  if (!is_utf8(instance)) throw Error(Errc::invalid_params, "an instance's name is UTF-8");
  impl_->set_instance(std::move(instance));
}

void Server::set_own_memory(std::size_t bytes) { impl_->set_own_memory(bytes); }

asio::awaitable<bool> Server::stop(std::chrono::milliseconds grace) {
  return Impl::stop(impl_, grace);
}

void rpc::Backstage::set_dialects(Server& server, DialectChooser chooser) {
  server.impl_->set_dialects(std::move(chooser));
}

bool rpc::Backstage::has_handlers(const Server& server) { return server.impl_->has_handlers(); }

bool rpc::Backstage::takes_pipes(const Stream& stream) {
  return dynamic_cast<const ServerCall&>(stream).takes_pipes();
}

asio::awaitable<void> rpc::Backstage::write_piped(Stream& stream, std::string channel,
                                                  wire::Piped bytes) {
  return dynamic_cast<ServerCall&>(stream).write_piped(std::move(channel), std::move(bytes));
}

void rpc::Backstage::widen_input(Stream& stream, std::size_t bytes) {
  dynamic_cast<ServerCall&>(stream).flow()->widen_window(bytes);
}

void rpc::Backstage::resume(Server& server) { server.impl_->resume(); }

std::vector<std::unique_ptr<transport::ListeningSocket>> rpc::Backstage::release_listeners(
    Server& server) {
  return server.impl_->release_listeners();
}

}  // namespace bellhop
