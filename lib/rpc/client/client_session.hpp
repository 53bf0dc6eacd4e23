#pragma once

#include "auth/challenge.hpp"
#include "rpc/client/client_call.hpp"
#include "rpc/client/message_tracer.hpp"
#include "rpc/client/retry_queue.hpp"
#include "rpc/session.hpp"
#include "support/rate_limiter.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

#include <functional>
#include <memory>
#include <vector>

namespace bellhop::rpc {

/// A client's end of one connection: says hello, proves a key, matches responses to calls, keeps
/// their deadlines, and notices a dead server. It takes nothing that the server sends on trust.
class ClientSession final : public Session {
 public:
  struct Observer {
    std::function<void()> on_ready;
    std::function<void(const Error& reason)> on_end;

    /// The server asks for a key, and waits for `prove`. If this is empty, the session becomes
    /// ready without one, for the few methods that need none.
    std::function<void(const auth::Nonce& nonce)> on_challenge = {};

    /// Bytes have come from the server, or are known to have reached it.
    std::function<void(std::size_t count)> on_transfer = {};
  };

  ClientSession(detail::ConnectValues options, Observer observer);
  ClientSession(const ClientSession&) = delete;
  ClientSession& operator=(const ClientSession&) = delete;
  ~ClientSession() override;

  /// Whether the server has answered `hello` and any `auth`, and the connection still stands.
  bool is_ready() const { return stage_ == Stage::ready && is_open(); }

  /// "hello" or "auth", until it is ready.
  std::string_view step() const { return stage_ == Stage::hello ? "hello" : "auth"; }

  void prove(const auth::Proof& proof);

  /// Whether the server has been silent for as long as a snapshot takes, since it last became ready
  /// or passed `check_alive`. Later messages prove nothing, since they may predate the silence.
  bool may_have_been_paused() const;

  /// Pings the server, and calls `on_ready` again when it answers. The session must be ready.
  void check_alive();

  /// Whether the server would hang up on `request`, for want of a key.
  bool needs_key_for(const Request& request) const;

  /// Sends a call whose deadline is set, or fails it as not sent. The session must be ready.
  void start(const std::shared_ptr<ClientCall>& call);

  /// Fails a call that is in flight here, and tells the server to stop.
  void abandon(ClientCall& call, const Error& error);

  /// Hangs up, and fails every call in flight with an unknown outcome.
  void end(const Error& reason);

  void on_lost(std::string_view reason) override;

 private:
  enum class Stage : std::uint8_t { hello, auth, ready };

  /// A call that was abandoned is null here: its id is in flight until the server answers.
  using Calls = boost::unordered_flat_map<std::uint64_t, std::shared_ptr<ClientCall>>;

  void on_start() override;
  std::size_t max_weight() const override;
  void decode(std::string_view frame, wire::Message& message) override;
  void route(const wire::Envelope& envelope, const json::value* payload, std::string&& body,
             std::function<void()> on_written) override;
  bool is_backlogged() const override { return resume_at_ != never; }
  bool wants_body(const wire::Message& message, std::size_t length) override;
  void on_message(wire::Message& message, std::string&& body) override;
  void on_received(std::size_t count) override;
  void on_violation(const Error& error, const std::optional<wire::Id>& id) override;
  void on_room(const wire::Id& id) override;
  void on_time(Time now) override;
  Time next_due() const override;

  void send_request(const std::shared_ptr<ClientCall>& call);
  void deliver(const std::shared_ptr<ClientCall>& call, wire::Message& response,
               const std::optional<Error>& error, std::string&& body);
  void wait_for_retry(RetryQueue::Entry refused);
  void on_overdue(ClientCall& call);
  void check_can_send(const Request& request) const;
  bool is_clogged() const;
  void count_unasked(std::size_t bytes);
  void on_response(wire::Message& response, std::string&& body);
  void on_hello(const json::value& result);
  void become_ready();
  void on_stream_start(wire::Message& start);
  void on_event(wire::Message& event);
  void on_receipt(const json::object& receipt);
  void probe(std::string method, const json::value* params);
  void fail_calls(const Error& reason);
  Time keepalive_due() const;
  Time extra_ping_due() const;
  Calls::iterator in_flight(const std::optional<wire::Id>& id);
  ClientCall* find(const std::optional<wire::Id>& id) const;

  detail::ConnectValues options_;
  Observer observer_;
  wire::MemoryBudget kept_requests_;
  std::unique_ptr<MessageTracer> tracer_;  // Null unless there is a trace.
  Stage stage_ = Stage::hello;
  bool lacks_key_ = false;
  bool server_stopping_ = false;
  std::vector<std::string> methods_;  // Sorted, as are those of them that stream.
  std::vector<std::string> streams_;

  Calls calls_;
  DeadlineQueue<ClientCall> deadlines_;
  RetryQueue retries_;
  std::uint64_t bytes_transferred_ = 0;
  std::uint64_t bytes_acknowledged_ = 0;
  std::uint64_t next_id_ = 0;
  Time abandoned_at_;

  std::optional<wire::Id> auth_;
  std::optional<wire::Id> probe_;  // The hello or ping that is in flight.
  Time probed_at_;
  bool is_checking_alive_ = false;
  Time last_message_at_;
  bool had_silence_ = false;

  RateLimiter unasked_;
  Time resume_at_ = never;  // While reading is paused for that.
};

/// Throws `busy` if a client with this much pending may not take another call.
void check_room(const detail::ConnectValues& options, std::size_t calls, std::size_t unsent_bytes);

Error past_deadline(const Request& request);

}  // namespace bellhop::rpc
