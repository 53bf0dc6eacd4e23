#pragma once

#include "auth/challenge.hpp"
#include "rpc/client/client_call_table.hpp"
#include "rpc/client/message_tracer.hpp"
#include "rpc/connection.hpp"
#include "support/rate_limiter.hpp"

#include <functional>
#include <memory>
#include <vector>

namespace bellhop::rpc {

/// The client's side of the protocol on one connection. It sends `hello`, proves a key, feeds the
/// server's messages to a call table, and notices a dead server. It does not trust the server.
class ClientSession final : private Connection::Handler {
 public:
  struct Observer {
    std::function<void()> on_ready;
    std::function<void(const Error& reason)> on_end;
    /// The server asks for a key, and waits for `prove`. If this is empty, the session becomes
    /// ready without a key, for the methods that need none.
    std::function<void(const auth::Nonce& nonce)> on_challenge = {};
    /// Bytes have come from the server, or are known to have reached it.
    std::function<void(std::size_t count)> on_transfer = {};
  };

  ClientSession(detail::ConnectValues options, Observer observer);

  Connection& connection() { return connection_; }

  /// Whether the server has answered `hello` and any `auth`, and the connection is still open.
  bool is_ready() const { return step_ == ConnectStep::none && connection_.is_open(); }
  /// `hello` or `auth`, until it is ready.
  ConnectStep step() const { return step_; }
  void prove(const auth::Proof& proof);

  /// Whether the server has been silent for as long as a snapshot takes, since it last became ready
  /// or passed `check_alive`. Later messages prove nothing, since they may predate the silence.
  bool may_have_been_paused() const;
  /// Pings the server twice, and calls `on_ready` again when both are answered. The session must be
  /// ready.
  void check_alive();

  /// Whether the server is known to hang up on `request`, for lack of a key.
  bool needs_key_for(const Request& request) const;

  /// Sends a call whose deadline is set, or fails it as not sent. The session must be ready.
  void start(const std::shared_ptr<ClientCall>& call);
  /// Fails a call that is in flight here, and tells the server to stop.
  void abandon(ClientCall& call, const Error& error) { calls_.abandon(call, error); }
  /// Closes the connection, and fails every call in flight with an unknown outcome.
  void end(const Error& reason);

 private:
  // Connection::Handler
  void on_open() override;
  void on_readable() override;
  bool is_backlogged() const override { return resume_at_ != never; }
  void on_room(const wire::Id& id) override { calls_.on_room(id); }
  void on_writable() override { note_sign_of_life(connection_.now()); }
  void on_timer(Time now) override;
  Time next_timer() const override;
  void on_lost(std::string_view reason) override;

  void check_can_send(const Request& request) const;
  void read_messages();
  void on_envelope(const wire::Message& message, std::string_view text);
  bool accepts_body(const wire::Message& message, std::size_t length);
  void on_message(wire::Message& message, std::string&& body);
  void on_response(wire::Message& response, std::string&& body);
  void on_hello(const wire::Message& response);
  void on_event(wire::Message& event);
  void on_receipt(const json::object& receipt);
  void note_sign_of_life(Time time);
  void count_transfer(std::uint64_t count);
  void count_unsolicited(std::size_t bytes);
  void continue_check();
  void become_ready();
  void probe(std::string method, const json::value* params);
  Time keepalive_due() const;
  Time extra_ping_due() const;

  detail::ConnectValues options_;
  Observer observer_;
  Connection connection_{wire::Role::client, nullptr};
  ClientCallTable calls_{connection_, options_};
  std::unique_ptr<MessageTracer> tracer_;  // Null unless there is a trace.

  // From the handshake.
  ConnectStep step_ = ConnectStep::hello;
  std::vector<std::string> methods_;  // Sorted by `ShorterFirst`, as are those that stream.
  std::vector<std::string> streams_;
  bool takes_metadata_ = false;
  bool lacks_key_ = false;
  std::optional<wire::Id> auth_;

  // For noticing a server that is dead, paused or stopping.
  std::optional<wire::Id> probe_;  // The `hello` or `ping` that is in flight.
  Time probed_at_;
  Time last_sign_of_life_;    // A message, or room in a full socket.
  int check_pings_left_ = 0;  // The answers that `check_alive` still waits for.
  bool had_silence_ = false;
  bool server_stopping_ = false;
  std::uint64_t bytes_counted_ = 0;
  std::uint64_t bytes_acknowledged_ = 0;

  // For slowing a server that floods this side with messages that no caller waits for.
  RateLimiter unsolicited_;
  Time resume_at_ = never;
};

/// A pointer for a link to keep `session` alive by.
inline std::shared_ptr<Connection> connection_of(const std::shared_ptr<ClientSession>& session) {
  return {session, &session->connection()};
}

}  // namespace bellhop::rpc
