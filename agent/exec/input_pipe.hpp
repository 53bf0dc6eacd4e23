#pragma once

#include "support/fd.hpp"

#include <bellhop/namespaces.hpp>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>

#include <string>

namespace bellhop::agent::exec {

/// The agent's end of a command's standard input. Several may write at once, and cancelling one
/// leaves it open.
class InputPipe {
 public:
  InputPipe(const asio::any_io_executor& executor, Fd fd, bool is_terminal);

  /// Input that the command will no longer take is dropped.
  asio::awaitable<void> write(std::string bytes);

  /// Writes the bytes from `written` on, and counts them there. It looks at that count afresh for
  /// each step, so two that share it write each byte once.
  asio::awaitable<void> write_rest(std::string_view bytes, std::size_t& written);

  /// Lets the command read end of file. A terminal stays open.
  asio::awaitable<void> end();

  void close();

 private:
  asio::posix::stream_descriptor pipe_;
  bool is_terminal_;
  char last_ = '\n';
};

}  // namespace bellhop::agent::exec
