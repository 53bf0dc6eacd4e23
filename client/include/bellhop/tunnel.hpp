#pragma once

#include <bellhop/client_stream.hpp>
#include <bellhop/error.hpp>

namespace bellhop {

/// A connection to a server in the guest. Dropping it before `wait` has returned breaks it off.
///
/// Any thread may use it, and reading and writing may go on at once. It must stay in place while an
/// operation on it is pending.
class Tunnel {
 public:
  /// An empty tunnel, on which every operation fails with `closed`.
  Tunnel() noexcept;

  /// The next bytes, or nothing once the server has closed its side. Cancelling it loses none.
  asio::awaitable<std::optional<std::string>> read();

  /// Cancelling it may leave a part sent.
  asio::awaitable<void> write(std::string bytes);

  /// A half-close: the server reads end of file, and may still answer.
  void end() { stream_.end(); }

  /// Returns once both sides have ended, and all that was written has reached the server's socket.
  /// It takes the place of `read`, and discards whatever is unread.
  asio::awaitable<void> wait();

  /// Breaks it off. Operations then throw `cancelled`.
  void cancel() noexcept { stream_.cancel(); }

 private:
  friend class Agent;
  explicit Tunnel(ClientStream stream) : stream_(std::move(stream)) {}

  ClientStream stream_;
};

}  // namespace bellhop
