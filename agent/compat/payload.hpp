#pragma once

#include "rpc/server/foreign/exchange.hpp"

#include <string>

namespace bellhop::agent::compat {

/// Gives the request's payload to a stream that takes `data`, and gives that stream's result.
asio::awaitable<json::object> upload_payload(rpc::Exchange& exchange, std::string method,
                                             json::object params);

}  // namespace bellhop::agent::compat
