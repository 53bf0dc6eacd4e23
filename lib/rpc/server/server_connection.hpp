#pragma once

#include "rpc/connection.hpp"
#include "rpc/server/peer_state.hpp"
#include "rpc/server/server_context.hpp"

namespace bellhop::rpc {

/// A protocol that a server speaks on one connection.
class ServerProtocol : public Connection::Handler {
 public:
  /// Tells the peer that the server has begun to stop, if the protocol can.
  virtual void announce_stopping() {}
  /// Fails every call with `stopped`, and closes the connection once all is written.
  virtual void stop() = 0;
  /// The connection is being destroyed with its execution context, and must not be used again.
  virtual void detach() {}
};

/// A server's connection to one peer. It adds the rules that hold for any protocol: who the peer
/// is, how much output it may leave unread, and when it has timed out.
class ServerConnection final : public Connection {
 public:
  /// What the protocol is doing, as far as the timeouts depend on it.
  struct Activity {
    bool has_calls = false;
    Time last_active;
    bool allows_slow_reader = false;
  };

  /// It starts with Bellhop's own protocol. With null `keys`, the peer need not authenticate.
  ServerConnection(std::shared_ptr<ServerContext> server, Peer peer, PeerAuthenticator::Keys keys);
  ServerConnection(const ServerConnection&) = delete;
  ServerConnection& operator=(const ServerConnection&) = delete;
  ~ServerConnection() override;

  const std::shared_ptr<ServerContext>& server() const { return server_; }
  const std::shared_ptr<PeerState>& peer_state() const { return peer_; }
  bool is_authenticated() const { return peer_->is_authenticated(); }
  ServerProtocol& protocol() const { return custom_ ? *custom_ : *native_; }

  /// `callback` runs when the connection has closed.
  void when_closed(std::function<void()> callback) { on_closed_ = std::move(callback); }

  /// Logs `reason`, and closes the connection at once.
  void abort(std::string_view reason, LogLevel level = LogLevel::warning);

  // For the protocol.

  void on_open();
  /// Hands the connection to the user's protocol, if one claims `first_frame`.
  bool try_custom_protocol(std::string_view first_frame);
  /// Closes the connection, and counts that. Gives false if it was already closed.
  bool disconnect(std::string_view reason);
  void log_hang_up(LogLevel level, std::string_view reason) const;

  std::size_t max_frame_bytes() const {
    return is_authenticated() ? limits::max_frame_bytes : limits::max_unauthenticated_frame_bytes;
  }
  /// Whether the peer leaves so much output unread that its requests have to wait.
  bool has_unread_backlog() const;

  Time next_timeout(const Activity& activity) const { return earliest_timeout(activity).time; }
  /// Closes the connection if a timeout has passed.
  void check_timeouts(const Activity& activity, Time now);

 private:
  struct Timeout {
    Time time;
    const char* reason = "";
  };

  Timeout earliest_timeout(const Activity& activity) const;

  std::shared_ptr<ServerContext> server_;
  std::shared_ptr<PeerState> peer_;
  std::unique_ptr<ServerProtocol> native_;
  std::shared_ptr<ServerProtocol> custom_;
  std::function<void()> on_closed_;
  Time opened_at_;
};

// The most output that a peer may leave unread before its requests have to wait.
inline constexpr std::size_t max_small_backlog = 128 << 10;
inline constexpr std::size_t max_bulk_backlog = 2 * limits::max_frame_bytes;
inline constexpr std::size_t max_scarce_backlog = 8 << 10;  // Both kinds, while memory is scarce.

/// For a log: "uid 1000 (pid 4242)" or "CID 2".
std::string describe(const Peer& peer);

}  // namespace bellhop::rpc
