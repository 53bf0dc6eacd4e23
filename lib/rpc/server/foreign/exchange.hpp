#pragma once

#include "rpc/server/foreign/relay.hpp"

#include <string>

namespace bellhop::rpc {

/// One request in a foreign dialect, and all that the dialect needs to answer it.
///
/// However the dialect leaves off, the framing stays in step: what is left of the request's trailer
/// is read off, and if the reply's trailer is not whole, the connection ends.
class Exchange {
 public:
  /// Waits for `turn`, if it has one, and has the dialect serve it.
  static asio::awaitable<void> run(std::shared_ptr<Relay> progress, wire::Message request,
                                   std::optional<std::uint64_t> turn);

  // The request.
  const std::string& method() const { return request_.method; }
  const std::optional<wire::Id>& id() const { return request_.id; }
  const json::object& params() const { return request_.payload->get_object(); }
  std::uint64_t trailer_bytes() const { return request_.trailer_bytes; }

  /// From here on, whatever they are given to pays for them.
  json::object take_params();

  /// Gives no bytes at its end.
  asio::awaitable<std::string> read_trailer();

  // The server.
  const ServerInfo& server() const { return relay_->dispatcher_->info(); }
  bool is_authenticated() const;

  /// Throws as a call to it would, if this peer may not know of it.
  bool is_stream(std::string_view method) const;

  /// Calls a unary method. One that answers with a body is `unsupported`.
  asio::awaitable<json::object> call(std::string method, json::object params);

  /// Takes a share of the memory budget until the exchange ends, or throws `busy`.
  void reserve(std::size_t bytes);

  // The reply, which may be several messages.
  void reply(const json::value& fields, std::string kind = {});
  void reply_encoded(std::string frame);

  /// Returns once the peer has caught up, for as long as it likes to take.
  asio::awaitable<void> follow_peer();

  /// Exactly `bytes` are to follow the last reply.
  void promise_trailer(std::uint64_t bytes) { owed_ = bytes; }
  asio::awaitable<void> write_trailer(std::string bytes);

 private:
  friend class InnerCall;

  class Sequel;

  Exchange(std::shared_ptr<Relay> progress, wire::Message request);

  /// Does `work` once the exchange has ended, and its replies from here on are written or dropped.
  void after_replies(std::function<void()> work);

  asio::awaitable<void> serve(std::optional<std::uint64_t> turn);
  asio::awaitable<void> conclude(std::optional<Error> failure);
  asio::awaitable<std::string> next_of_trailer();
  void send(const wire::Envelope& envelope, const json::value& payload);

  std::shared_ptr<Relay> relay_;
  wire::Message request_;
  wire::MemoryReservation params_share_;
  wire::MemoryReservation memory_;
  std::uint64_t unread_;
  std::uint64_t owed_ = 0;
  bool has_called_ = false;
  bool is_paced_ = false;
  std::shared_ptr<Sequel> sequel_;
};

}  // namespace bellhop::rpc
