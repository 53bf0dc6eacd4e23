#pragma once

#include "rpc/call_end_hooks.hpp"
#include "rpc/flow.hpp"
#include "support/deadline_queue.hpp"
#include "support/slow_link.hpp"

#include <bellhop/detail/client_operations.hpp>
#include <bellhop/memory_budget.hpp>
#include <bellhop/reply.hpp>

#include <memory>

namespace bellhop::rpc {

using detail::RawReply;
using detail::RequestKind;

/// What a caller asks a client for.
struct Request {
  RequestKind kind;
  std::string method = {};
  detail::Params params = {};
  detail::CallValues options = {};
};

inline bool is_unary_or_one_way(const Request& request) {
  return request.kind == RequestKind::unary || request.kind == RequestKind::one_way;
}

/// About how much memory its params and body take.
std::size_t size_of(const Request& request);

/// How long the client waits for it, whatever the server does; zero is for ever.
inline Duration time_limit(const Request& request) {
  if (request.options.deadline) return *request.options.deadline;
  if (!is_unary_or_one_way(request)) return Duration::zero();

  // The server applies the method's own deadline, so the client only has to wait at least as long.
  constexpr Duration usual_limit = std::chrono::seconds(30);
  const Duration declared = request.options.default_deadline.value_or(usual_limit);
  return declared == Duration::zero() ? declared : std::max(declared, usual_limit);
}

/// The client's side of one call. Any thread may make one, and once it is submitted, it belongs to
/// the connection's strand. A stream's handle shares it, so output that has arrived outlives the
/// connection.
class ClientCall {
 public:
  ClientCall(RequestKind kind, std::string&& method, detail::Params&& params,
             detail::CallValues&& options);
  explicit ClientCall(Request request)
      : ClientCall(request.kind, std::move(request.method), std::move(request.params),
                   std::move(request.options)) {}

  /// `done` gets a unary call's reply, or a stream's start.
  void set_completion(Completion<RawReply> done);

  /// Runs the interceptors, before the call is submitted. If one throws, the call fails.
  void intercept(const std::vector<ClientInterceptor>& interceptors);

  /// Drops even the events that are on their way to the callback. Any thread may call it.
  void mute_progress() const;

  Request& request() { return request_; }
  bool is_over() const { return over_; }

  /// Null unless it is a stream.
  Flow* flow() const { return stream_ ? &stream_->flow : nullptr; }

  /// It does not change after the start, so whoever has been given that may read it.
  bool takes_input() const { return stream_->takes_input; }

  void on_stream_start(MessageSink& sink, json::value result, std::optional<std::uint64_t> credit);
  void on_progress(json::object params);
  void succeed(RawReply&& reply = Reply());
  void fail(const Error& error);

  /// Frees the params and the body, which are kept only while the call may be sent again.
  void drop_request();

  /// Asks for a stream's final result.
  void wait(Completion<Reply> done);
  void cancel_wait();

  /// The call table's own state for this call.
  struct Tracking {
    std::optional<std::uint64_t> id;  ///< Once it is queued on a connection.
    std::uint64_t first_id = 0;       ///< Each attempt has an id of its own.
    std::shared_ptr<const std::string> body;
    bool may_retry = false;
    MemoryReservation kept_share;  ///< For the params and the body.
    std::optional<Time> retry_limit;
    SlowLinkGrace grace;
    Time deadline = never;
    DeadlineQueue<ClientCall>::Entry deadline_entry;
  };
  Tracking& tracking() { return tracking_; }

 private:
  struct ProgressCallback;

  struct StreamState {
    Flow flow;
    bool takes_input = false;
    json::value result;
    std::exception_ptr error;
    Completion<Reply> waiter;
  };

  bool conclude(const Error* error);
  void finish_stream(json::value result, std::exception_ptr error);
  void serve_waiter();

  Request request_;
  Tracking tracking_;
  Completion<RawReply> done_;
  bool over_ = false;
  CallEndHooks end_hooks_;
  std::unique_ptr<StreamState> stream_;
  std::shared_ptr<ProgressCallback> progress_;
  std::weak_ptr<ProgressCallback> progress_to_mute_;  // Fixed once submitted, for any thread.
  asio::any_io_executor progress_executor_;
};

}  // namespace bellhop::rpc
