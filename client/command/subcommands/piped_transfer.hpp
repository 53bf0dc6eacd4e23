#pragma once

#include "command/context.hpp"

/// `push` and `pull` with a stream, such as `-`, for the local side. Of `options`, the excludes and
/// progress go unused.
namespace bellhop::command {

/// A local pipe, device or standard stream that a transfer reads or writes.
struct LocalStream {
  int descriptor;
  std::string name;
  bool shows_progress = true;
};

asio::awaitable<TransferReport> push_stream(const Context& context, const LocalStream& input,
                                            const std::string& remote,
                                            const TransferOptions& options);

asio::awaitable<void> pull_to_stream(const Context& context, const std::string& remote,
                                     const LocalStream& output, const TransferOptions& options);

}  // namespace bellhop::command
