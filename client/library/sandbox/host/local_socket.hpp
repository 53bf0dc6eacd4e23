#pragma once

#include "library/sandbox/host/files.hpp"
#include "os/socket.hpp"
#include "support/time.hpp"

#include <boost/asio/awaitable.hpp>

/// The Unix sockets of a sandbox's monitor and VMM.
namespace bellhop::sandbox {

/// Gives nothing if no process listens there, or if its backlog is full.
std::optional<Socket> try_connect(const asio::any_io_executor& executor, const Path& path);

/// A short line without its newline, or nothing at the end of the stream or after `limit`, of which
/// zero is none. At the limit, the socket is shut down. The peer must send no second line before it
/// has an answer.
asio::awaitable<std::optional<std::string>> receive_line(Socket& socket, Duration limit);

/// Waits between two looks at something that announces no change.
asio::awaitable<void> sleep_for(Duration time);

}  // namespace bellhop::sandbox
