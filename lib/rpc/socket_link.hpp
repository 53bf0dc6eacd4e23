#pragma once

#include "os/socket.hpp"
#include "rpc/connection.hpp"

#include <memory>

namespace bellhop::rpc {

/// Whether a Unix socket leads to the peer itself, or to a VMM that passes its bytes on by vsock.
enum class Route : bool { direct, through_vmm };

/// Drives `connection` over `socket` until either ends, with one reader, one writer and one timer.
///
/// `early` holds the few bytes that were already read from the socket, if any.
void run_on_socket(std::shared_ptr<Connection> connection, Socket socket,
                   std::string_view early = {}, Route route = Route::direct);

}  // namespace bellhop::rpc
