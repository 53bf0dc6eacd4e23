#pragma once

#include "rpc/message_sink.hpp"
#include "rpc/server/admission.hpp"
#include "rpc/server/peer_state.hpp"
#include "support/deadline_queue.hpp"

#include <memory>
#include <unordered_map>

namespace bellhop::rpc {

class ServerCall;

/// The calls of one peer, by id. It admits and starts them, passes their stream messages on, and
/// ends them at their deadlines. It takes decoded messages, so it knows no wire format.
class ServerCallTable {
 public:
  /// The session or local connection that passes messages to the table.
  class Owner {
   public:
    Owner() = default;
    Owner(const Owner&) = delete;
    Owner& operator=(const Owner&) = delete;
    virtual ~Owner() = default;

    virtual Time now() const = 0;
    /// A call has a new deadline, or the last call has ended.
    virtual void on_schedule_change() = 0;
    /// Whether a progress event may be sent now.
    virtual bool wants_event(const wire::Id& id) const = 0;
    /// A call is about to fail with an error that ends the connection.
    virtual void on_fatal_error(const std::optional<wire::Id>& id, const Error& error) = 0;
  };

  ServerCallTable(std::shared_ptr<ServerContext> server, std::shared_ptr<PeerState> peer,
                  MessageSink& sink, Owner& owner);
  ServerCallTable(const ServerCallTable&) = delete;
  ServerCallTable& operator=(const ServerCallTable&) = delete;
  ~ServerCallTable();

  // For the owner. `accepts_body` and `on_message` throw if a message breaks the protocol.

  /// Whether to read the body of `message`. If not, the owner drops both. A request that is refused
  /// has been answered here.
  bool accepts_body(const wire::Message& message, std::size_t length, Time received_at);
  /// A request's deadline counts from `received_at`.
  void on_message(wire::Message& message, std::string&& body, Time received_at);
  /// The send queue has space again for the stream `id`.
  void on_room(const wire::Id& id);
  void fail_overdue(Time now);
  void fail_all(const Error& error);
  /// Fails every call without answering it. Nothing is started or answered afterwards.
  void close(const Error& error);

  bool empty() const { return calls_.empty(); }
  Time next_deadline() const { return deadlines_.next(); }
  /// When a request last came, or the last call ended.
  Time last_active() const { return last_active_; }

  /// A bare stream sends raw frames in place of `data` messages. So it has the connection to
  /// itself, from its request until `end_bare_stream`.
  bool has_bare_stream() const { return has_bare_stream_; }
  void end_bare_stream() { has_bare_stream_ = false; }

  // For `ServerCall`.

  const std::shared_ptr<ServerContext>& server() const { return server_; }
  PeerState& peer_state() const { return *peer_; }
  MessageSink& sink() const { return sink_; }
  Owner& owner() const { return owner_; }
  bool is_closed() const { return is_closed_; }
  void send_error(const wire::Id& id, const Error& error);
  /// Fails `call` with an error that ends the connection.
  void fail_connection(ServerCall& call, const Error& error);
  /// Registers the call's deadline, or a change to it.
  void schedule(ServerCall& call);
  void remove(ServerCall& call);

 private:
  std::optional<Ticket> admit(const wire::Message& request, std::size_t body_bytes,
                              Time received_at);
  void start_call(const wire::Message& request, std::string&& body, Time received_at);
  ServerCall* find(const std::optional<wire::Id>& id) const;

  std::shared_ptr<ServerContext> server_;
  std::shared_ptr<PeerState> peer_;
  MessageSink& sink_;
  Owner& owner_;
  std::unordered_map<wire::Id, std::shared_ptr<ServerCall>> calls_;
  DeadlineQueue<ServerCall> deadlines_;
  std::optional<Ticket> ticket_;  // For the request whose body is being read.
  // One-way calls have no id, so they get keys above the highest id that a peer may use.
  std::uint64_t last_one_way_key_ = limits::max_integer;
  Time last_active_ = Time::min();
  bool has_bare_stream_ = false;
  bool is_closed_ = false;
};

Error server_stopped();

}  // namespace bellhop::rpc
