#pragma once

#include "os/fd.hpp"

#include <bellhop/namespaces.hpp>

#include <boost/asio/generic/stream_protocol.hpp>

namespace bellhop::transport {

using Socket = asio::generic::stream_protocol::socket;

Socket adopt_socket(const asio::any_io_executor& executor, int family, Fd fd);
Socket move_to(const asio::any_io_executor& executor, Socket socket);

/// After this, no write blocks.
void prepare_for_traffic(Socket& socket);

/// Whether `splice_some` is faster on it than a copy.
bool splices_well(const Socket& socket);

/// As `write_some`, but from a pipe. The process must ignore SIGPIPE.
std::size_t splice_some(const Fd& pipe, std::size_t most, Socket& socket,
                        boost::system::error_code& error);

}  // namespace bellhop::transport
