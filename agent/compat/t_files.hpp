#pragma once

#include "compat/compat_request.hpp"

/// The `file_` requests of the `t` envelope, each made of calls to the `fs` methods.
namespace bellhop::agent::compat {

asio::awaitable<void> get_file(CompatRequest& request);
asio::awaitable<void> put_file(CompatRequest& request);
asio::awaitable<void> list_files(CompatRequest& request);
asio::awaitable<void> make_folder(CompatRequest& request);
asio::awaitable<void> delete_file(CompatRequest& request);
asio::awaitable<void> rename_file(CompatRequest& request);

/// As `upload_payload`, and then replies.
asio::awaitable<void> upload_and_confirm(CompatRequest& request, std::string method,
                                         json::object params);

}  // namespace bellhop::agent::compat
