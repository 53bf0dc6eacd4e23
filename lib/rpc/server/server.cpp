#include "rpc/server/connection_set.hpp"
#include "rpc/server/server_call.hpp"
#include "rpc/server/server_call_table.hpp"
#include "rpc/socket_link.hpp"
#include "rpc/stream_link.hpp"
#include "support/encoding.hpp"
#include "support/wakeup.hpp"
#include "transport/acceptor.hpp"
#include "wire/error.hpp"

#include <bellhop/server.hpp>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/dispatch.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <fmt/format.h>

namespace bellhop {
namespace {

using namespace std::chrono_literals;

/// How long `stop` waits for the last answers to be written, and cancelled handlers to return.
constexpr Duration final_wait = 500ms;

/// One write that never waits. A refused peer gets no `Connection`, and a new socket has room.
void send_refusal(int socket, const Error& error) {
  const json::value payload = wire::encode_error(error);
  Buffer frame;
  wire::encode_message({.type = wire::Type::response}, &payload, frame);
  ::send(socket, frame.data(), frame.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
}

}  // namespace

class Server::Impl : public std::enable_shared_from_this<Impl> {
 public:
  using Keys = transport::ListeningSocket::Keys;

  explicit Impl(std::shared_ptr<rpc::ServerContext> context)
      : context_(std::move(context)),
        change_(context_->executor),
        own_memory_(context_->budget.get()) {}

  rpc::ServerContext& context() const { return *context_; }

  void accept_from(const std::shared_ptr<transport::Acceptor>& acceptor) {
    acceptors_.push_back(acceptor);
    if (replacement_keys_) acceptor->listener().replace_keys(replacement_keys_);
    acceptor->start(
        [this, &listener = acceptor->listener()](Socket socket, transport::Credentials caller) {
          if (const auto refusal = check_peer(caller, listener.options())) {
            refuse(socket.native_handle(), rpc::describe(caller.peer), *refusal);
          } else {
            rpc::run_on_socket(add_connection(std::move(caller.peer), listener.keys()),
                               std::move(socket));
          }
        },
        [this](int socket) {
          refuse(socket, "a peer",
                 Error(Errc::too_many_clients, "the server has no descriptor left"));
        },
        [this](std::string_view message) { context_->log.write(LogLevel::error, message); });
  }

  static asio::awaitable<void> serve(std::shared_ptr<Impl> self, Transport transport,
                                     detail::ListenValues access) {
    const auto closed = std::make_shared<Wakeup>();
    const std::weak_ptr connection = self->start(std::move(transport), access, closed);
    try {
      if (const auto open = connection.lock(); !open || !open->is_open()) co_return;
      co_await closed->wait();
    } catch (...) {
      if (const auto open = connection.lock()) open->on_lost("the server stopped");
      throw;
    }
  }

  std::vector<ListenerInfo> listeners() const {
    std::vector<ListenerInfo> listeners;
    listeners.reserve(acceptors_.size());
    for (const auto& acceptor : acceptors_) listeners.push_back(acceptor->listener().info());
    return listeners;
  }

  std::vector<Listener> release_listeners() {
    std::vector<Listener> listeners;
    listeners.reserve(acceptors_.size());
    for (const auto& acceptor : std::exchange(acceptors_, {})) {
      listeners.emplace_back(acceptor->release());
    }
    return listeners;
  }

  void replace_keys(std::vector<PublicKey> keys, const rpc::PeerState* spared) {
    detail::require(!keys.empty(), "the list of keys is empty");
    replacement_keys_ = std::make_shared<const auth::AuthorizedKeys>(std::move(keys), std::nullopt);
    for (const auto& acceptor : acceptors_) acceptor->listener().replace_keys(replacement_keys_);
    connections_.for_each([&](rpc::ServerConnection& connection) {
      connection.peer_state()->authenticator.replace_keys(replacement_keys_);
      if (connection.peer_state().get() != spared) connection.on_lost("the keys were replaced");
    });
  }

  void set_own_memory(std::size_t bytes) { own_memory_.set(bytes); }

  static asio::awaitable<bool> stop(std::shared_ptr<Impl> self, Duration grace) {
    const rpc::ServerStats& stats = self->context_->stats;
    self->begin_stopping();

    Time limit = Clock::now() + std::min(grace, max_wait_time);
    while (stats.counters().calls_in_flight > 0 && Clock::now() < limit) {
      co_await self->wait_for_change(limit);
    }

    self->connections_.for_each([](auto& connection) { connection.protocol().stop(); });
    limit = Clock::now() + final_wait;
    while (stats.counters().connections + stats.handlers() > 0 && Clock::now() < limit) {
      co_await self->wait_for_change(limit);
    }

    self->close_all();
    co_return stats.handlers() == 0;
  }

  void close_all() {
    stop_accepting();
    connections_.for_each([](auto& connection) { connection.on_lost("the server stopped"); });
  }

 private:
  std::optional<Error> check_peer(transport::Credentials& caller,
                                  const detail::ListenValues& access) const {
    if (auto refusal = transport::check_peer(caller, access, ::geteuid())) return refusal;
    return rpc::Admission(*context_).check_room_for_client();
  }

  std::shared_ptr<rpc::ServerConnection> add_connection(Peer peer, Keys keys) {
    auto connection =
        std::make_shared<rpc::ServerConnection>(context_, std::move(peer), std::move(keys));
    connections_.add(connection);
    return connection;
  }

  /// Throws if the peer is refused.
  std::shared_ptr<rpc::ServerConnection> start(Transport transport,
                                               const detail::ListenValues& access,
                                               const std::shared_ptr<Wakeup>& closed) {
    if (context_->is_stopping) throw Error(Errc::busy, "the server is stopping");
    const Keys keys = replacement_keys_ ? replacement_keys_ : transport::keys_from(access);
    const int input = transport.input_descriptor();
    transport::Credentials caller = transport::identify_peer(input);

    // Whoever is at the other end of a pipe or a terminal was given it by this machine's own rules.
    const bool is_pipe = input >= 0 && family_of(input) == AF_UNSPEC;
    if (!is_pipe && caller.peer.transport != "unix" && !keys && !access.no_auth) {
      throw transport::keys_needed("the transport would serve its peer");
    }
    Fd socket(transport.release_socket());
    if (const auto refusal = check_peer(caller, access)) {
      if (socket) refuse(socket.get(), rpc::describe(caller.peer), *refusal);
      throw Error(*refusal);
    }

    auto connection = add_connection(std::move(caller.peer), keys);
    connection->when_closed([closed] { closed->notify(); });
    if (socket) {
      rpc::run_on_socket(connection, adopt_socket(context_->executor, std::move(socket)));
    } else {
      rpc::run_on_stream(connection, context_->executor,
                         transport.release_stream(context_->executor));
    }
    return connection;
  }

  void refuse(int socket, std::string_view who, const Error& reason) const {
    context_->log.write_limited(LogLevel::warning,
                                fmt::format("refusing {}: {}", who, reason.message()));
    send_refusal(socket, reason);
  }

  void begin_stopping() {
    stop_accepting();
    context_->is_stopping = true;
    context_->stats.observe([weak = weak_from_this()] {
      if (const auto self = weak.lock()) self->change_.cancel();
    });
    connections_.for_each([](auto& connection) { connection.protocol().announce_stopping(); });
  }

  void stop_accepting() {
    for (const auto& acceptor : std::exchange(acceptors_, {})) acceptor->close();
  }

  asio::awaitable<std::tuple<boost::system::error_code>> wait_for_change(Time limit) {
    change_.expires_at(limit);
    return change_.async_wait(asio::as_tuple(asio::use_awaitable));
  }

  std::shared_ptr<rpc::ServerContext> context_;
  asio::steady_timer change_;  // It is cancelled to wake `stop`.
  MemoryReservation own_memory_;
  std::vector<std::shared_ptr<transport::Acceptor>> acceptors_;
  rpc::ConnectionSet connections_;
  Keys replacement_keys_;
};

Server::Server(const executor_type& executor, Registry registry, const ServerOptions& options)
    : impl_(std::make_shared<Impl>(
          std::make_shared<rpc::ServerContext>(executor, std::move(registry), options))) {}

Server::~Server() {
  asio::dispatch(get_executor(), [impl = impl_] { impl->close_all(); });
}

Server::executor_type Server::get_executor() const { return impl_->context().executor; }

void Server::listen(Listener listener) {
  auto acceptor =
      std::make_shared<transport::Acceptor>(get_executor(), std::move(listener).release());
  asio::dispatch(get_executor(),
                 [impl = impl_, acceptor = std::move(acceptor)] { impl->accept_from(acceptor); });
}

asio::awaitable<void> Server::serve(Transport transport, const ListenOptions& access) {
  return Impl::serve(impl_, std::move(transport), access.values());
}

std::vector<ListenerInfo> Server::listeners() const { return impl_->listeners(); }

std::vector<Listener> Server::release_listeners() { return impl_->release_listeners(); }

void Server::replace_keys(std::vector<PublicKey> keys) {
  impl_->replace_keys(std::move(keys), nullptr);
}

void Server::replace_keys(std::vector<PublicKey> keys, const Call& spared) {
  const auto& call = dynamic_cast<const rpc::ServerCall&>(spared);
  impl_->replace_keys(std::move(keys), call.is_over() ? nullptr : &call.table().peer_state());
}

void Server::set_instance(std::string instance) {
  detail::require(is_utf8(instance), "an instance's name is UTF-8");
  impl_->context().info.instance = std::move(instance);
}

void Server::set_own_memory(std::size_t bytes) { impl_->set_own_memory(bytes); }

asio::awaitable<bool> Server::stop(std::chrono::milliseconds grace) {
  return Impl::stop(impl_, grace);
}

bool Server::has_running_handlers() const { return impl_->context().stats.handlers() > 0; }

void Server::resume() {
  impl_->context().is_stopping = false;
  impl_->context().stats.observe(nullptr);
}

}  // namespace bellhop
