#pragma once

#include "compat/compat_request.hpp"

#include <string>

namespace bellhop::agent::compat {

/// Writes the request's trailer to a stream that takes `data`, and gives that stream's result.
asio::awaitable<json::object> upload_payload(CompatRequest& request, std::string method,
                                             json::object params);

}  // namespace bellhop::agent::compat
