#pragma once

#include "rpc/server/dispatcher.hpp"
#include "rpc/server/peer_authenticator.hpp"
#include "rpc/session.hpp"
#include "support/deadline_queue.hpp"

#include <memory>
#include <unordered_map>

namespace bellhop::rpc {

class Relay;
class ServerCall;

/// A server's end of one connection: starts calls, routes their messages, and gives up dead peers.
class ServerSession final : public Session {
 public:
  /// Without `keys`, the peer starts out authenticated.
  ServerSession(std::shared_ptr<Dispatcher> dispatcher, Peer peer,
                std::shared_ptr<const auth::AuthorizedKeys> keys);
  ServerSession(const ServerSession&) = delete;
  ServerSession& operator=(const ServerSession&) = delete;
  ~ServerSession() override;

  /// Whether the peer has yet to prove a key.
  bool is_stranger() const { return !gate_.is_open(); }

  void announce_stopping();

  /// Answers every call with `stopped`, and hangs up once all is written.
  void finish();

  /// Hangs up now, and cancels every call.
  void on_lost(std::string_view reason) override;

  // For calls.
  const std::shared_ptr<Dispatcher>& dispatcher() const { return dispatcher_; }
  const std::shared_ptr<const Peer>& peer() const { return peer_; }
  PeerAuthenticator& gate() { return gate_; }

  /// Takes the peer's one try. Throws `too_many_clients` where another might succeed.
  void authenticate(const auth::Proof& proof);

  /// Answers `call` with an error after which the protocol hangs up, and does.
  void expel(ServerCall& call, const Error& error);

  /// A relay's calls count from their turn.
  Time received_at() const { return relay_ ? now() : last_input(); }
  /// From now on the peer gets `progress` events, which one that never says hello may not know.
  void on_hello(std::optional<Duration> keepalive);
  bool takes_pipes() const override { return !relay_ && Session::takes_pipes(); }
  bool has_room_for_events(const wire::Id& id) const;
  void send_error(const std::optional<wire::Id>& id, const Error& error);
  void schedule(ServerCall& call);
  void forget(ServerCall& call);

  // For the relay.

  /// Acts on a native message.
  void submit(wire::Message& message, std::string&& body);
  void on_relay_change();

  /// Hangs up after this error, or with no word at all.
  void expel(const std::optional<wire::Id>& id, const Error& error);
  void break_off(std::string_view reason);
  bool is_closing() const { return closing_; }
  bool has_last_word() const { return last_word_.has_value(); }

 private:
  struct Patience {
    Time until;
    std::string_view complaint;
  };

  struct LastWord {
    std::optional<wire::Id> id;
    Error error;
  };

  /// A bare stream has the connection to itself, from its request until its response is written.
  enum class Lease : std::uint8_t { none, taken, awaited };

  void on_start() override;
  std::size_t max_frame_bytes() const override;
  std::size_t max_weight() const override { return dispatcher_->max_weight(); }
  void decode(std::string_view frame, wire::Message& message) override;
  void route(const wire::Envelope& envelope, const json::value* payload, std::string&& body,
             std::function<void()> on_written) override;
  bool is_backlogged() const override;
  bool defers(const wire::Message& message) override;
  bool wants_body(const wire::Message& message, std::size_t length) override;
  void on_message(wire::Message& message, std::string&& body) override;
  void on_received(std::size_t count) override;
  void on_trailer(std::string& bytes) override;
  void on_violation(const Error& error, const std::optional<wire::Id>& id) override;
  void on_room(const wire::Id& id) override;
  void on_written() override;
  void on_time(Time now) override;
  Time next_due() const override;

  std::optional<Ticket> admit(const wire::Message& request, std::size_t body_bytes);
  void start_call(const wire::Message& request, std::string&& body);
  ServerCall* find(const std::optional<wire::Id>& id) const;
  void fail_calls(const Error& error);
  void close_when_written();
  void say(const LastWord& word);
  void log_hang_up(LogLevel level, std::string_view reason) const;
  bool is_relaying() const;
  Patience patience() const;

  std::shared_ptr<Dispatcher> dispatcher_;
  std::shared_ptr<const Peer> peer_;
  PeerAuthenticator gate_;
  bool has_dialect_ = false;
  std::shared_ptr<Relay> relay_;  // If that dialect is foreign.

  std::unordered_map<wire::Id, std::shared_ptr<ServerCall>> calls_;
  DeadlineQueue<ServerCall> deadlines_;
  std::optional<Ticket> ticket_;  // Of the request whose body is being read.
  std::uint64_t last_one_way_key_ = wire::max_integer;

  Time opened_at_;
  Time last_busy_;
  Duration keepalive_{};
  bool said_hello_ = false;
  std::uint64_t bytes_received_ = 0;
  Time last_receipt_;
  Lease lease_ = Lease::none;
  bool closing_ = false;
  std::optional<LastWord> last_word_;
  std::optional<LastWord> violation_;  // While it waits for the turns before it.
};

Error already_in_flight(const wire::Id& id);
Error server_stopped();

/// For a log: "uid 1000 (pid 4242)" or "CID 2".
std::string describe(const Peer& peer);

}  // namespace bellhop::rpc
