#pragma once

#include "rpc/server/server_call_table.hpp"
#include "support/wake_timer.hpp"
#include "support/wakeup.hpp"
#include "wire/chunk_queue.hpp"
#include "wire/credit.hpp"

#include <bellhop/client_options.hpp>
#include <bellhop/reply.hpp>

#include <unordered_map>

namespace bellhop::rpc {

class LocalConnection;

/// The state of one `LocalCall`: what its handler has sent so far, and how far its input has come.
struct LocalCallState : std::enable_shared_from_this<LocalCallState> {
  enum class Input : std::uint8_t { open, ending, ended };

  bool is_over() const { return reply || failure; }
  /// Passes the waiting progress events to `on_progress`.
  void deliver_events();
  /// Sends `end`, if the caller has asked for that and no write is pending any more.
  void end_input_if_due();

  std::shared_ptr<LocalConnection> connection;
  std::uint64_t id = 0;
  Wakeup changed;

  CallOptions::Progress on_progress;
  std::vector<json::object> events;

  std::optional<json::value> start_result;
  wire::ChunkQueue output;
  bool output_ended = false;

  bool takes_input = false;
  wire::SendCredit credit;
  Input input = Input::open;
  std::size_t pending_writes = 0;
  bool is_writing = false;  ///< One of the pending writes is under way, and the others wait for it.

  std::optional<Reply> reply;
  bool has_body = false;
  std::optional<Error> failure;
  std::function<void()> after_reply;
  MemoryReservation result_memory;
};

/// Joins the callers of a `LocalClient` to a call table of their own. Messages pass between them as
/// values, and are never turned into text.
class LocalConnection final : public MessageSink,
                              private ServerCallTable::Owner,
                              public std::enable_shared_from_this<LocalConnection> {
 public:
  LocalConnection(const std::shared_ptr<ServerContext>& server, std::shared_ptr<PeerState> peer);

  const ServerCallTable& table() const { return calls_; }

  /// A request that is refused gives a call that has already failed.
  std::shared_ptr<LocalCallState> start(std::string method, json::value params,
                                        detail::CallValues options);
  /// Sends `data`, `credit`, `end` or `cancel` to the handler, unless the call is over.
  void send_to_handler(LocalCallState& call, wire::Type type, std::uint64_t credit = 0);
  void send_data(LocalCallState& call, const std::string& channel, std::string bytes);
  /// The caller has gone.
  void forget(const LocalCallState& call) { callers_.erase(call.id); }

  /// Fails every call with `error`, and every later one.
  void close(const Error& error);

 private:
  // MessageSink
  void push(const wire::Envelope& envelope, const wire::Payload& tree, std::string&& body,
            std::function<void()>&& on_written) override;
  std::size_t ask_for_room(const wire::Id& /*id*/) override { return limits::max_data_bytes; }

  // ServerCallTable::Owner
  Time now() const override { return Clock::now(); }
  void on_schedule_change() override;
  bool wants_event(const wire::Id& /*id*/) const override { return true; }
  void on_fatal_error(const std::optional<wire::Id>& /*id*/, const Error& /*error*/) override {}

  void queue_event(LocalCallState& call, const json::object& event);
  void cancel_later(const LocalCallState& call);
  void submit(LocalCallState& call, wire::Message& request, std::string body);

  WakeTimer timer_;
  std::unordered_map<std::uint64_t, LocalCallState*> callers_;
  std::uint64_t last_id_ = 0;
  std::optional<Error> closed_;
  ServerCallTable calls_;
};

}  // namespace bellhop::rpc
