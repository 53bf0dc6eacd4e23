#pragma once

#include "rpc/flow.hpp"
#include "support/deadline_queue.hpp"
#include "support/slow_link.hpp"
#include "wire/budget.hpp"

#include <bellhop/client_options.hpp>
#include <bellhop/detail/params.hpp>
#include <bellhop/reply.hpp>

#include <memory>

namespace bellhop::rpc {

/// What a caller asks for.
struct Request {
  enum class Kind : std::uint8_t {
    unary,
    one_way,
    stream,
    connect,  ///< Sends nothing, and keeps the dialling going until there is a connection.
  };

  Kind kind;
  std::string method = {};
  detail::Params params = {};
  detail::CallValues options = {};

  bool is_brief() const { return kind == Kind::unary || kind == Kind::one_way; }

  /// About what its params and body take in memory.
  std::size_t size() const;

  /// How long the client waits for it, whatever the server does; zero is for ever.
  Duration patience() const {
    return options.deadline.value_or(std::chrono::seconds(is_brief() ? 30 : 0));
  }
};

/// One call as its caller sees it. Any thread may make one; from then on it belongs to the
/// connection's strand. A stream's handle shares it, so what has arrived outlasts the connection.
class ClientCall {
 public:
  explicit ClientCall(Request&& request);

  /// `done` gets a unary call's reply, or a stream's start.
  void set_completion(Completion<Reply> done);

  /// Drops even the events that are on their way to the callback. Any thread may call it.
  void mute_progress() const;

  Request& request() { return request_; }
  bool is_over() const { return over_; }

  /// Null unless it is a stream.
  Flow* flow() const { return stream_ ? &stream_->flow : nullptr; }

  /// It does not change after the start, so whoever has been given that may read it.
  bool takes_input() const { return stream_->takes_input; }

  void on_stream_start(Session& session, json::value result, std::optional<std::uint64_t> credit);
  void on_progress(json::object params);
  void succeed(Reply&& reply);
  void fail(const Error& error);

  /// Frees the params and the body, which are kept only while the call may be sent again.
  void drop_request();

  /// Asks for a stream's final result.
  void wait(Completion<json::value> done);
  void cancel_wait();

  /// What the connection keeps with the call.
  struct Tracking {
    std::optional<std::uint64_t> id;  ///< Once it is queued on a connection.
    std::uint64_t first_id = 0;       ///< Each attempt has an id of its own.
    std::shared_ptr<const std::string> body;
    bool may_retry = false;
    wire::MemoryReservation kept_share;  ///< For the params and the body.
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
    Completion<json::value> waiter;
  };

  bool conclude();
  void finish_stream(json::value result, std::exception_ptr error);
  void serve_waiter();

  Request request_;
  Tracking tracking_;
  Completion<Reply> done_;
  bool over_ = false;
  std::unique_ptr<StreamState> stream_;
  std::shared_ptr<ProgressCallback> progress_;
  std::weak_ptr<ProgressCallback> progress_to_mute_;  // Never changes, so any thread may read it.
  asio::any_io_executor progress_executor_;
};

}  // namespace bellhop::rpc
