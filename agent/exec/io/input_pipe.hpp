#pragma once

#include "exec/io/terminal.hpp"

#include <boost/asio/awaitable.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>

#include <string>

namespace bellhop::agent::exec {

/// The agent's end of a command's standard input. Several may write at once, and cancelling one
/// leaves it open.
class InputPipe {
 public:
  struct Progress {
    std::size_t written = 0;
    bool is_over = false;
  };

  /// `terminal` is null for a pipe.
  InputPipe(const asio::any_io_executor& executor, Fd fd, std::weak_ptr<Terminal> terminal);

  /// Input that the command will no longer take is dropped.
  asio::awaitable<void> write(std::string bytes);

  /// It reads `progress` again before each step, so two writes that share it send each byte once.
  asio::awaitable<void> write_rest(std::string_view bytes, Progress& progress);

  /// Lets the command read end of file. A terminal stays open.
  void end();

  void close();
  bool is_open() const { return pipe_.is_open(); }
  int descriptor() { return pipe_.native_handle(); }

 private:
  asio::posix::stream_descriptor pipe_;
  std::weak_ptr<Terminal> terminal_;
};

}  // namespace bellhop::agent::exec
