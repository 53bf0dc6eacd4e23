#pragma once

#include "os/socket.hpp"
#include "rpc/connection.hpp"

#include <memory>

namespace bellhop::rpc {

/// Drives `connection` over `socket` until either ends, with one reader, one writer and one timer.
///
/// `early` holds the few bytes that were already read from the socket, if any.
void run_on_socket(std::shared_ptr<Connection> connection, Socket socket,
                   std::string_view early = {});

}  // namespace bellhop::rpc
