#pragma once

#include "rpc/connection.hpp"

#include <bellhop/transport.hpp>

#include <memory>

namespace bellhop::rpc {

/// Drives `connection` over a user's stream until either ends. All of its work runs on `executor`.
void run_on_stream(std::shared_ptr<Connection> connection, const asio::any_io_executor& executor,
                   std::unique_ptr<detail::AnyStream> stream);

}  // namespace bellhop::rpc
