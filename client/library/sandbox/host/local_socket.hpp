#pragma once

#include "library/sandbox/host/files.hpp"
#include "os/socket.hpp"
#include "support/time.hpp"

#include <boost/asio/awaitable.hpp>
#include <boost/asio/steady_timer.hpp>

/// The Unix sockets of a sandbox's monitor and VMM.
namespace bellhop::sandbox {

/// Gives nothing if no process listens there, or if its backlog is full.
std::optional<Socket> try_connect(const asio::any_io_executor& executor, const Path& path);

/// Shuts a socket down if it still lives after `limit`, of which zero is none. That ends any wait
/// on the socket, and unlike cancelling, it is safe where the executor has several threads.
class SocketTimeout {
 public:
  SocketTimeout(Socket& socket, Duration limit);

 private:
  asio::steady_timer timer_;
};

/// A short line without its newline, or nothing at the end of the stream or of a `SocketTimeout`.
/// The peer must send no second line before it has an answer.
asio::awaitable<std::optional<std::string>> receive_line(Socket& socket, Duration limit);

/// Waits between two looks at something that announces no change.
asio::awaitable<void> sleep_for(Duration time);

}  // namespace bellhop::sandbox
