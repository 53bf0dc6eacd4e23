#pragma once

#include "compat/compat_request.hpp"

/// The `fs` requests that mean more in the `op` envelope than one call of their method. Its hosts
/// know nothing of pages, unless they ask for one.
namespace bellhop::agent::compat {

/// Gives every entry.
asio::awaitable<void> list_directory(CompatRequest& request);

/// Gives all of the file from `offset` on.
asio::awaitable<void> read_rest_of_file(CompatRequest& request);

/// Writes the raw bytes that follow the request.
asio::awaitable<void> write_payload(CompatRequest& request);

}  // namespace bellhop::agent::compat
