#pragma once

#include "rpc/client/client_call.hpp"
#include "rpc/client/retry_queue.hpp"
#include "rpc/connection.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

#include <memory>

namespace bellhop::rpc {

/// A client's calls on one connection, by id. It sends their requests, matches the server's
/// messages to them, ends them at their deadlines, and sends again those that a busy server
/// refused.
class ClientCallTable {
 public:
  using Call = std::shared_ptr<ClientCall>;

  /// Both arguments must outlive it.
  ClientCallTable(Connection& connection, const detail::ConnectValues& options);
  ClientCallTable(const ClientCallTable&) = delete;
  ClientCallTable& operator=(const ClientCallTable&) = delete;
  ~ClientCallTable();

  /// Takes an id for one of the session's own requests: `hello`, `auth` or `ping`.
  std::uint64_t take_id() { return next_id_++; }

  /// Throws `busy` if no more calls may be pending.
  void check_room() const;
  /// Whether the table is full of cancelled calls that the server has left unanswered for a third
  /// of the keepalive. Only a new connection is sure to free their ids.
  bool is_clogged() const;

  /// Sends a call. Its deadline must have been set.
  void start(const Call& call);
  /// Fails a call that is in this table, and tells the server to stop.
  void abandon(ClientCall& call, const Error& error);
  /// Fails every call. One that was sent gets `Delivery::unknown`, since it may have run.
  void fail_all(const Error& cause);

  /// Null unless a caller is waiting for that id.
  ClientCall* find(const std::optional<wire::Id>& id) const;

  // From the server. Each throws `malformed` if the message breaks the protocol.
  void on_response(wire::Message& response, const std::optional<Error>& error, std::string&& body);
  void on_stream_start(wire::Message& start);
  /// Takes a message of the type `data`, `credit` or `end`.
  void on_stream_message(wire::Message& message, std::string&& body);

  /// The send queue has space again for the stream `id`.
  void on_room(const wire::Id& id) const;
  /// Counts bytes that were read, or that the server has acknowledged. While the count rises, a
  /// default deadline is extended.
  void on_transfer(std::uint64_t count) { bytes_transferred_ += count; }
  void on_timer(Time now);
  Time next_timer() const { return std::min(deadlines_.next(), retries_.next_due()); }

 private:
  /// An abandoned call is null here. Its id stays in flight until the server answers.
  using Calls = boost::unordered_flat_map<std::uint64_t, Call>;

  void send_request(const Call& call);
  void wait_for_retry(RetryQueue::Entry refused);
  void on_overdue(ClientCall& call);
  Calls::iterator find_in_flight(const std::optional<wire::Id>& id);

  Connection& connection_;
  const detail::ConnectValues& options_;
  MemoryBudget retry_budget_;  // Limits the requests that are kept for sending again.
  Calls calls_;
  DeadlineQueue<ClientCall> deadlines_;
  RetryQueue retries_;
  std::uint64_t next_id_ = 0;
  std::uint64_t bytes_transferred_ = 0;
  Time abandoned_at_;  // When a call was last abandoned.
};

/// The most memory that a result may take once it is parsed.
inline constexpr std::size_t max_result_weight = 32 << 20;
Error result_too_heavy();

/// Adds the text of `ConnectOptions::explain_loss` to an error that it is for.
Error explained(const detail::ConnectValues& options, const Error& error);

/// Throws `busy` if a client with this much pending may not take another call.
void check_room(const detail::ConnectValues& options, std::size_t calls, std::size_t unsent_bytes);

Error past_deadline(const Request& request);

}  // namespace bellhop::rpc
