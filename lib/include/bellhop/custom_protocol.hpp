#pragma once

#include <bellhop/local_client.hpp>
#include <bellhop/memory_budget.hpp>

#include <functional>
#include <memory>
#include <string>

namespace bellhop {

/// A server's connection to a peer that uses Bellhop's frames, but messages of another protocol.
/// A coroutine of your own reads those, calls the server's methods, and writes the answers: see
/// `ServerOptions::custom_protocol`.
///
/// The server's rules on who may call, its limits and its timeouts all still apply. Use it on the
/// server's executor. Once the connection is lost, reads and waits throw `cancelled`.
class CustomConnection {
 public:
  static constexpr bool is_tied_to_executor = true;

  /// Bytes that were read, and their share of the memory budget.
  struct Input {
    std::string bytes;
    MemoryReservation memory;
  };

  CustomConnection() = default;
  CustomConnection(const CustomConnection&) = delete;
  CustomConnection& operator=(const CustomConnection&) = delete;
  virtual ~CustomConnection() = default;

  /// Calls the server's methods as this peer.
  virtual const LocalClient& client() const = 0;
  asio::any_io_executor get_executor() const { return client().get_executor(); }
  virtual bool is_authenticated() const = 0;

  /// The next frame, starting with the connection's first. It waits while the peer leaves too much
  /// output unread. Only one read may be pending, and it cannot be cancelled.
  ///
  /// Throws `frame_too_large`, or `stopped` once the connection is closing.
  virtual asio::awaitable<Input> read_frame() = 0;
  /// The same for the next `count` bytes, which have no length before them: 1 to 256 KiB.
  virtual asio::awaitable<Input> read_unframed(std::size_t count) = 0;

  /// Queues bytes as they are, so a frame needs its length first. `on_written` may be empty. It is
  /// called once they are written, or never will be.
  virtual void write(std::string bytes, std::function<void()> on_written) = 0;
  /// Completes once the queue has room. Await it after each write, since nothing else bounds that.
  virtual asio::awaitable<void> wait_for_room() = 0;
  /// While this is set, `ServerOptions::client_timeout` does not apply to unread output.
  virtual void allow_slow_reader(bool allow) = 0;

  BELLHOP_TOKEN_OVERLOAD(read_frame)
  BELLHOP_TOKEN_OVERLOAD(read_unframed)
  BELLHOP_TOKEN_OVERLOAD(wait_for_room)

  virtual MemoryBudget& budget() const = 0;
  /// The most memory that a request's params may take now, once parsed.
  virtual std::size_t max_params_weight() const = 0;
  /// The error for a request whose params would take `weight` bytes, which is more than that.
  virtual Error params_too_heavy(std::size_t weight) const = 0;
  /// Adds a request that failed without calling any method to the server's counters.
  virtual void count_refused_request() = 0;

  /// For a peer that broke the protocol: logs `reason`, stops reading, and cancels its calls. The
  /// connection closes once the coroutine has returned and all is written.
  virtual void begin_closing(const Error& reason) = 0;
  /// Whether `begin_closing` was called, the server is stopping, or the connection is lost.
  virtual bool is_closing() const = 0;
  /// Logs `reason`, and closes the connection at once.
  virtual void abort(std::string_view reason) = 0;
};

}  // namespace bellhop
