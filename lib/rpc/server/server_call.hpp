#pragma once

#include "rpc/call_end_hooks.hpp"
#include "rpc/flow.hpp"
#include "rpc/server/admission.hpp"
#include "support/deadline_queue.hpp"

#include <boost/asio/cancellation_signal.hpp>

#include <atomic>
#include <list>
#include <memory>

namespace bellhop::rpc {

class ServerCallTable;

/// The server's side of one call, from its admission until its handler returns.
///
/// It is *over* once it has been answered. That never waits for the handler, so a stuck handler
/// cannot delay a cancel or a deadline. It only keeps its share of the memory budget.
class ServerCall final : public detail::Responder, public std::enable_shared_from_this<ServerCall> {
 public:
  /// `key` is the request's id, or for a one-way request a number that no id can be.
  ServerCall(ServerCallTable& table, const wire::Message& request, wire::Id key, Ticket ticket,
             std::string&& body, Time received_at);
  ServerCall(const ServerCall&) = delete;
  ServerCall& operator=(const ServerCall&) = delete;
  virtual ~ServerCall();

  /// Runs the handler until it returns or first suspends.
  void run(const detail::ParamsRef& params);

  /// Answers with `error`, unless the table is closed, and cancels the handler.
  void fail(const Error& error);

  /// The table is being destroyed with its execution context, so nothing may run any more.
  void orphan();

  /// It must not be used once the call is over.
  ServerCallTable& table() const { return *table_; }
  const wire::Id& key() const { return key_; }
  std::optional<wire::Id> id() const { return one_way_ ? std::nullopt : std::optional(key_); }
  Time expires_at() const { return deadline_; }
  DeadlineQueue<ServerCall>::Entry& deadline_entry() { return deadline_entry_; }

  /// Null for a unary call.
  Flow* flow() const { return stream_ ? &stream_->flow : nullptr; }

  /// Data on a wrong channel fails this call. Data beyond its credit throws `malformed`.
  bool accepts_data(std::string_view channel, std::size_t length);

  // Call
  asio::any_io_executor get_executor() const override { return server_->executor; }
  const std::string& method() const override { return method_.name; }
  const Metadata& metadata() const override;
  const Peer& peer() const override { return *peer_; }
  const ServerInfo& server() const override { return server_->info; }
  ServerCounters counters() const override { return server_->stats.counters(); }
  std::optional<Time> deadline() const override;
  void set_default_deadline(Duration deadline) override;
  std::optional<std::string>& body() override { return body_; }
  void set_reply_body(std::string body) override { reply_body_ = std::move(body); }
  void progress(const json::object& params) override;
  bool is_over() const override { return over_.load(std::memory_order_acquire); }
  void reserve(std::size_t bytes) override;
  bool try_reserve(std::size_t bytes) override { return memory_.try_grow(bytes); }
  bool has_lost_connection() const override { return has_lost_connection_; }
  void spawn(asio::awaitable<void> task) override;
  void after_reply(std::function<void()> work) override;

  // Stream
  void accept_input(std::string channel) override;
  asio::awaitable<std::optional<Chunk>> read() override;
  asio::awaitable<void> write(std::string channel, std::string bytes) override;
  asio::awaitable<void> write_at(std::string channel, std::string bytes,
                                 std::uint64_t offset) override;
  void widen_input(std::size_t bytes) override;
  bool can_write_piped() const override;
  asio::awaitable<void> write_piped(std::string channel, PipedBytes bytes) override;
  void end() override;

  // Responder
  void reply(const detail::ResultRef& result) override;

 private:
  struct StreamState {
    Flow flow;
    std::optional<std::uint64_t> first_credit;  // A bare stream has none.
    std::optional<std::string> input_channel;
    std::size_t input_window = 0;
    bool started = false;
  };

  void start_with(const json::value& result) override;
  void run_interceptors();
  void ensure_started();

  /// `what` is the arguments of a `Flow::write`.
  template <class... What>
  asio::awaitable<void> send(What... what);

  void send_result(const detail::ResultRef& result, bool compact);
  void fail_with(const std::exception_ptr& thrown);
  void conclude(const Error* error);
  void cancel_tasks();

  ServerCallTable* table_;
  std::atomic<bool> over_ = false;
  std::shared_ptr<ServerContext> server_;
  std::shared_ptr<const Peer> peer_;
  std::shared_ptr<const Metadata> metadata_;
  const detail::RegisteredMethod& method_;
  MemoryReservation memory_;
  wire::Id key_;
  bool one_way_;
  bool caller_chose_deadline_;
  bool has_lost_connection_ = false;
  Time deadline_;
  DeadlineQueue<ServerCall>::Entry deadline_entry_;

  std::optional<std::string> body_;
  std::optional<std::string> reply_body_;
  std::function<void()> after_reply_;
  CallEndHooks end_hooks_;
  std::unique_ptr<StreamState> stream_;
  std::list<asio::cancellation_signal> tasks_;
};

}  // namespace bellhop::rpc
