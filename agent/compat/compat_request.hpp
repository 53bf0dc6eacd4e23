#pragma once

#include "compat/compat_session.hpp"

#include <string>

namespace bellhop::agent::compat {

/// One request in the `op` or the `t` envelope, and all that its dialect needs to answer it.
///
/// It keeps the framing intact however the dialect ends. The rest of the request's trailer is read
/// and dropped, and if the reply's trailer is incomplete, the connection is closed.
class CompatRequest {
 public:
  /// Waits for the turn of `sequence`, if it has one, and has the dialect serve `request`.
  static asio::awaitable<void> run(std::shared_ptr<CompatSession> session, Request request,
                                   std::optional<std::uint64_t> sequence);

  // The request.

  const std::string& method() const { return request_.method; }
  const json::value& id() const { return request_.id; }
  const json::object& params() const { return request_.payload->get_object(); }
  std::uint64_t trailer_bytes() const { return request_.trailer_bytes; }

  /// From now on, the call that gets the params accounts for their memory.
  json::object take_params();

  /// The next piece of the trailer. It is empty at the end.
  asio::awaitable<std::string> read_trailer();

  // Calls, which pass the same checks and limits as those of any other peer.

  const ServerInfo& server() const { return connection().client().server(); }
  bool is_authenticated() const { return connection().is_authenticated(); }

  /// Throws as a call would, if there is no such method, or it needs a key first.
  bool is_stream(std::string_view method) const { return connection().client().is_stream(method); }

  /// Calls a unary method. One that answers with a body is `unsupported`.
  asio::awaitable<json::object> call(std::string method, json::object params);

  /// Starts a stream. `piece_bytes` is the most that one read gives or one write takes.
  LocalCall open(std::string method, json::object params, std::size_t piece_bytes);

  /// The call's result. Its `after_reply` work is put off until this request's replies are written.
  asio::awaitable<json::object> result_of(LocalCall& call);

  /// Takes a share of the memory budget until the request ends, or throws `busy`.
  void reserve(std::size_t bytes);

  // The reply, which may be several messages.

  void reply(const json::object& fields, std::string_view kind = {});
  void reply_encoded(std::string frame);

  /// Completes once the peer has read enough, however long it takes.
  asio::awaitable<void> wait_for_peer();

  /// Exactly `bytes` are to follow the last reply.
  void promise_trailer(std::uint64_t bytes) { trailer_to_write_ = bytes; }
  asio::awaitable<void> write_trailer(std::string bytes);

 private:
  class DeferredWork;

  CompatRequest(std::shared_ptr<CompatSession> session, Request request);

  CustomConnection& connection() const { return session_->connection(); }
  LocalCall start(std::string method, json::object params, CallOptions options);
  /// Runs `work` once the request has ended, and its replies from now on are written or dropped.
  void after_replies(std::function<void()> work);
  asio::awaitable<void> serve(std::optional<std::uint64_t> sequence);
  asio::awaitable<void> finish(std::optional<Error> failure);
  asio::awaitable<void> discard_trailer();

  std::shared_ptr<CompatSession> session_;
  Request request_;
  MemoryReservation params_memory_;
  MemoryReservation memory_;
  std::uint64_t trailer_to_read_;
  std::uint64_t trailer_to_write_ = 0;
  bool has_called_ = false;
  bool is_paced_ = false;
  std::shared_ptr<DeferredWork> deferred_;
};

}  // namespace bellhop::agent::compat
