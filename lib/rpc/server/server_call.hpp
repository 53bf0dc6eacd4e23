#pragma once

#include "rpc/flow.hpp"
#include "rpc/server/dispatcher.hpp"
#include "support/deadline_queue.hpp"

#include <boost/asio/cancellation_signal.hpp>

#include <atomic>
#include <list>
#include <memory>

namespace bellhop::rpc {

class ServerSession;

/// One call, from its ticket until its handler lets go.
///
/// It is *over* once it has been answered. That never waits for the handler, so a stuck one cannot
/// hold up a cancel or a deadline; it only keeps its share of the memory budget.
class ServerCall final : public detail::Responder, public std::enable_shared_from_this<ServerCall> {
 public:
  /// `key` is the request's id, or for a one-way request a number that no id can be.
  ServerCall(ServerSession& session, const wire::Message& request, wire::Id key, Ticket ticket,
             std::string&& body);
  ServerCall(const ServerCall&) = delete;
  ServerCall& operator=(const ServerCall&) = delete;
  virtual ~ServerCall();

  /// Runs the handler until it returns or first suspends.
  void run(const json::value& params);

  /// Answers with `error`, if the session can still send, and cancels the handler.
  void fail(const Error& error);

  /// The session is being destroyed with its execution context, so nothing may run any more.
  void orphan();

  ServerSession& session() const { return *session_; }
  const wire::Id& key() const { return key_; }
  std::optional<wire::Id> id() const { return one_way_ ? std::nullopt : std::optional(key_); }
  Time expires_at() const { return deadline_; }
  DeadlineQueue<ServerCall>::Entry& deadline_entry() { return deadline_entry_; }

  /// Null for a unary call.
  Flow* flow() const { return stream_ ? &stream_->flow : nullptr; }

  /// Data on a wrong channel fails this call. Data beyond its credit throws `malformed`.
  bool accepts_data(std::string_view channel, std::size_t length);

  bool takes_pipes() const;
  asio::awaitable<void> write_piped(std::string channel, wire::Piped bytes);

  // Call
  const Peer& peer() const override { return *peer_; }
  const ServerInfo& server() const override { return dispatcher_->info(); }
  ServerCounters counters() const override { return dispatcher_->counters(); }
  std::optional<Time> deadline() const override;
  void set_default_deadline(Duration deadline) override;
  std::optional<std::string>& body() override { return body_; }
  void set_reply_body(std::string body) override { reply_body_ = std::move(body); }
  void progress(const json::object& params) override;
  bool is_over() const override { return over_.load(std::memory_order_acquire); }
  void reserve(std::size_t bytes) override;
  bool try_reserve(std::size_t bytes) override { return memory_.try_grow(bytes); }
  void spawn(asio::awaitable<void> task) override;
  void after_reply(std::function<void()> work) override;

  // Stream
  void accept_input(std::string channel) override;
  asio::awaitable<std::optional<Chunk>> read() override;
  asio::awaitable<void> write(std::string channel, std::string bytes) override;
  asio::awaitable<void> write_at(std::string channel, std::string bytes,
                                 std::uint64_t offset) override;
  void end() override;

  // Responder
  void reply(detail::ResultRef result) override;

 private:
  struct StreamState {
    Flow flow;
    std::optional<std::uint64_t> first_credit;  // A bare stream has none.
    std::optional<std::string> input_channel;
    std::size_t input_window = 0;
    bool started = false;
  };

  void start_with(const json::value& result) override;
  void ensure_started();

  /// `what` is the arguments of a `Flow::write`.
  template <class... What>
  asio::awaitable<void> send(What... what);

  void send_result(detail::ResultRef result, bool compact);
  void fail_with(const std::exception_ptr& thrown);
  void conclude(const Error* error);
  void cancel_tasks();

  ServerSession* session_;  // Not to be touched once the call is over.
  std::atomic<bool> over_ = false;
  std::shared_ptr<Dispatcher> dispatcher_;
  std::shared_ptr<const Peer> peer_;
  const detail::Method& method_;
  wire::MemoryReservation memory_;
  wire::Id key_;
  bool one_way_;
  bool caller_chose_deadline_;
  Time deadline_;
  DeadlineQueue<ServerCall>::Entry deadline_entry_;

  std::optional<std::string> body_;
  std::optional<std::string> reply_body_;
  std::function<void()> after_reply_;
  std::unique_ptr<StreamState> stream_;
  std::list<asio::cancellation_signal> tasks_;
};

}  // namespace bellhop::rpc
