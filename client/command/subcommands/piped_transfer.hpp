#pragma once

#include "command/context.hpp"

/// `push` and `pull` with `-` for the local side. Of `options`, the excludes and progress go
/// unused.
namespace bellhop::command {

asio::awaitable<TransferReport> push_input(const Context& context, const std::string& remote,
                                           const TransferOptions& options);

asio::awaitable<void> pull_to_output(const Context& context, const std::string& remote,
                                     const TransferOptions& options);

}  // namespace bellhop::command
