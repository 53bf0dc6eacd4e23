#pragma once

#include "os/socket.hpp"
#include "rpc/session.hpp"

#include <memory>

namespace bellhop::rpc {

/// Drives `session` over `socket` until either ends, with one reader, one writer and one timer.
///
/// `early` holds bytes that were already read from the socket: no more than a few.
void run_on_socket(std::shared_ptr<Session> session, Socket socket, std::string_view early = {});

}  // namespace bellhop::rpc
