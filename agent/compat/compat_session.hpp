#pragma once

#include "compat/dialect.hpp"
#include "support/wakeup.hpp"

#include <bellhop/custom_protocol.hpp>

#include <boost/json/serialize.hpp>

#include <memory>
#include <set>

namespace bellhop::agent::compat {

/// Serves one connection in the `op` or the `t` envelope. It reads the requests, and runs each as a
/// `CompatRequest`: in order, or concurrently where the dialect allows that.
class CompatSession : public std::enable_shared_from_this<CompatSession> {
 public:
  CompatSession(std::shared_ptr<CustomConnection> connection, std::unique_ptr<Dialect> dialect);

  /// Completes once the connection can be closed.
  asio::awaitable<void> run();

  // For requests.

  CustomConnection& connection() const { return *connection_; }
  Dialect& dialect() const { return *dialect_; }

  /// Completes once every earlier sequential request has ended.
  asio::awaitable<void> wait_for_turn(std::uint64_t sequence);
  /// The raw bytes after the last request have all been read, so the next frame can be.
  void on_trailer_end();
  /// A request has its answer, so its id may be used again.
  void release_id(const json::value& id) { ids_.erase(json::serialize(id)); }

  /// Cancels all calls, and closes the connection after sending `error`.
  void fail(const json::value& id, const Error& error);
  bool has_failed() const { return final_error_.has_value(); }

  /// While any stream is counted, the peer may leave its output unread for as long as it likes.
  void count_paced_stream(int change);

 private:
  struct FinalError {
    json::value id;
    Error error;
  };

  asio::awaitable<void> read_request(Request& request);
  void start(Request&& request);
  bool is_full() const;

  std::shared_ptr<CustomConnection> connection_;
  std::unique_ptr<Dialect> dialect_;
  Wakeup changed_;

  std::size_t requests_ = 0;
  std::size_t unpaid_requests_ = 0;  // Those for which the memory budget had no room.
  std::set<std::string> ids_;        // Of the concurrent requests, as JSON text.

  std::uint64_t next_sequence_ = 0;
  std::uint64_t current_sequence_ = 0;
  std::size_t sequential_weight_ = 0;

  bool is_in_trailer_ = false;
  int paced_streams_ = 0;
  std::optional<FinalError> final_error_;
};

}  // namespace bellhop::agent::compat
