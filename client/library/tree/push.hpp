#pragma once

#include "library/tree/transfer_context.hpp"

namespace bellhop::tree {

/// Copies one regular file to the guest with its metadata, or reports that it cannot be read.
asio::awaitable<void> push_file(TransferContext& context, Item& file);

/// Brings `file` up to date with the source, and gives its bytes unless it is no longer small.
std::optional<std::string> read_small_file(TransferContext& context, Item& file);

}  // namespace bellhop::tree
