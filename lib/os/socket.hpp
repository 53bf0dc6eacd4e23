#pragma once

#include "os/fd.hpp"

#include <bellhop/namespaces.hpp>

#include <boost/asio/generic/stream_protocol.hpp>

#include <span>

namespace bellhop {

using Socket = asio::generic::stream_protocol::socket;

Socket adopt_socket(const asio::any_io_executor& executor, int family, Fd fd);
/// The same, for a socket of any family.
Socket adopt_socket(const asio::any_io_executor& executor, Fd fd);
Socket move_to(const asio::any_io_executor& executor, Socket socket);

/// Gives AF_UNSPEC if `descriptor` is not a socket.
int family_of(int descriptor);

bool is_vsock(const Socket& socket);

/// It is only a wish: the kernel has its own limit, and vsock its own credit.
void set_send_buffer(Socket& socket, int bytes);

/// The most bytes to give that socket in one system call.
std::size_t max_write_bytes(const Socket& socket);

/// Writes as much as needs no wait, at most `piece_bytes` at a time. Some may have been written
/// even if it sets `error`.
std::size_t write_some(Socket& socket, std::span<const asio::const_buffer> buffers,
                       std::size_t piece_bytes, boost::system::error_code& error);

/// Whether `splice_some` is faster on it than a copy.
bool splices_well(const Socket& socket);

/// As `write_some`, but `size` bytes from a pipe. The process must ignore SIGPIPE.
std::size_t splice_some(Socket& socket, int pipe, std::size_t size, std::size_t piece_bytes,
                        boost::system::error_code& error);

}  // namespace bellhop
