#pragma once

#include "rpc/server/foreign/exchange.hpp"
#include "wire/chunk_queue.hpp"
#include "wire/credit.hpp"

namespace bellhop::rpc {

/// A native call that an exchange makes on its own connection, through the same gate and against
/// the same limits as any other. Destroying it cancels it.
///
/// Each operation throws the call's error, if it has failed.
class InnerCall {
 public:
  /// A stream's `piece_bytes` is the most that one read gives or one write takes.
  InnerCall(Exchange& exchange, std::string method, json::object params,
            std::size_t piece_bytes = 0);
  InnerCall(const InnerCall&) = delete;
  InnerCall& operator=(const InnerCall&) = delete;
  ~InnerCall();

  /// The result that the stream opens with.
  asio::awaitable<json::object> start_result();

  /// The next piece of output, or nothing at its end.
  asio::awaitable<std::optional<Chunk>> read();
  asio::awaitable<void> until_readable();

  asio::awaitable<void> write(std::string channel, std::string bytes);
  void end() { tell(wire::Type::end); }

  asio::awaitable<json::object> result();
  bool had_body() const { return had_body_; }

  // For the relay.
  void on_message(const wire::Envelope& envelope, const json::value* payload, std::string&& body,
                  std::function<void()> on_written);
  void on_close() { changed_.notify(); }

 private:
  void on_response(const wire::Envelope& envelope, const json::value& payload,
                   std::function<void()> on_written);
  void tell(wire::Type type, std::uint64_t credit = 0);
  json::object keep(const wire::Envelope& envelope, const json::value& payload);
  bool is_over() const { return result_ || failure_; }
  asio::awaitable<Nothing> wait();

  Exchange& exchange_;
  Relay& relay_;
  wire::Id id_;
  Wakeup changed_;

  std::optional<json::object> start_;
  wire::SendCredit credit_;
  wire::ChunkQueue arrived_;
  wire::MemoryReservation kept_share_;

  std::optional<json::object> result_;
  std::optional<Error> failure_;
  bool had_body_ = false;
};

}  // namespace bellhop::rpc
