#pragma once

#include "rpc/server/foreign/exchange.hpp"

/// The `file_` requests of the `t` envelope, each made of calls to the `fs` methods.
namespace bellhop::agent::compat {

asio::awaitable<void> get_file(rpc::Exchange& exchange);
asio::awaitable<void> put_file(rpc::Exchange& exchange);
asio::awaitable<void> list_files(rpc::Exchange& exchange);
asio::awaitable<void> make_folder(rpc::Exchange& exchange);
asio::awaitable<void> delete_file(rpc::Exchange& exchange);
asio::awaitable<void> rename_file(rpc::Exchange& exchange);

/// As `upload_payload`, and then replies.
asio::awaitable<void> upload_and_confirm(rpc::Exchange& exchange, std::string method,
                                         json::object params);

}  // namespace bellhop::agent::compat
