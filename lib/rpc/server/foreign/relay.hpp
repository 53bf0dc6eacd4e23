#pragma once

#include "rpc/server/dispatcher.hpp"
#include "support/wakeup.hpp"

#include <list>
#include <unordered_map>
#include <unordered_set>

namespace bellhop::rpc {

class InnerCall;
class ServerSession;

/// Stands between a session and its calls on a connection in a foreign dialect. The peer's requests
/// become `Exchange`s, and those make native calls, whose messages never reach the wire.
class Relay : public std::enable_shared_from_this<Relay> {
 public:
  Relay(ServerSession& session, std::unique_ptr<ForeignDialect> dialect);

  ForeignDialect& dialect() const { return *dialect_; }

  // For the session.
  void on_request(wire::Message& request);
  void on_trailer(std::string bytes);
  void on_answer(const wire::Envelope& envelope, const json::value* payload, std::string&& body,
                 std::function<void()> on_written);
  void on_change();

  /// The session has ended, and is not to be touched again.
  void close();

  /// Whether the session should read no more for now.
  bool is_full() const;
  bool is_idle() const { return exchanges_ == 0; }
  bool has_turns() const { return turn_ != turns_given_; }

  /// Whether a stream that only the peer's reading paces is under way, or not all written.
  bool may_pause() const { return paced_streams_ > 0; }

 private:
  friend class Exchange;
  friend class InnerCall;

  // These throw `cancelled` once it has ended.
  void require_session() const;
  ServerSession& session() const;

  /// Returns once the outbox has room, to those who wait in the order in which they came.
  asio::awaitable<void> wait_for_room();

  void on_end(bool took_turn, std::size_t weight, bool was_paid);

  ServerSession* session_;
  std::shared_ptr<Dispatcher> dispatcher_;
  std::unique_ptr<ForeignDialect> dialect_;
  Wakeup changed_;
  std::list<Wakeup> writers_;

  std::size_t exchanges_ = 0;
  std::size_t unpaid_exchanges_ = 0;
  wire::MemoryReservation exchanges_share_;
  std::unordered_set<wire::Id> ids_;  // Of those that take no turn.
  std::uint64_t turns_given_ = 0;
  std::uint64_t turn_ = 0;
  std::size_t weight_of_turns_ = 0;
  std::size_t paced_streams_ = 0;

  std::string trailer_;  // A piece that its exchange has yet to take.
  wire::MemoryReservation trailer_share_;

  std::unordered_map<wire::Id, InnerCall*> calls_;
  std::uint64_t calls_made_ = 0;
};

}  // namespace bellhop::rpc
