#pragma once

#include "compat/compat_request.hpp"

#include <bellhop/methods/fs.hpp>

#include <functional>
#include <string>

namespace bellhop::agent::compat {

using FormatEntry = std::function<asio::awaitable<std::string>(const DirEntry& entry)>;

/// Calls `fs.list` with `params` for every page, and gives the entries with commas between them.
/// They are kept as text, since as values they would take six times the room.
///
/// Throws `too_large`, with `advice` after its message, if they would not fit a frame.
asio::awaitable<std::string> list_whole(CompatRequest& request, json::object params,
                                        FormatEntry format_entry, std::string_view advice);

}  // namespace bellhop::agent::compat
