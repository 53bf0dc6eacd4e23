#pragma once

#include "os/fd.hpp"

#include <bellhop/namespaces.hpp>

#include <boost/asio/posix/stream_descriptor.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace bellhop::agent::exec {

/// The agent's end of a command's standard output or error.
class OutputPipe : public std::enable_shared_from_this<OutputPipe> {
 public:
  /// The default capacity of a pipe, and so the usual size of one `read`.
  static constexpr std::size_t chunk_bytes = 64 << 10;

  /// With an empty `fd`, it never has anything to read.
  OutputPipe(const asio::any_io_executor& executor, Fd fd);

  /// Gives the bytes that are ready, or nothing. While the command runs, call `when_readable`
  /// before each read, so that endless output cannot starve the event loop.
  std::string read(std::size_t maximum);

  /// Asks the kernel to enlarge the pipe to at least this size.
  void widen(std::size_t bytes);

  /// Calls `notify` once, unless the pipe has ended or an earlier call is still waiting.
  void when_readable(std::function<void()> notify);

  /// The command has exited. What is in the pipe now is its last output; whatever comes later is
  /// from children that it left behind, which the call does not wait for.
  void seal();
  void unseal() { left_.reset(); }

  // For an update: once it is sealed, how many bytes of the command's own are still to be read.
  std::optional<std::size_t> bytes_left() const { return left_; }
  void set_bytes_left(std::optional<std::size_t> bytes) { left_ = bytes; }

  /// Whether a `read` that gave nothing was the last.
  bool is_over() const { return left_ || !pipe_.is_open(); }

  /// Reads and drops the rest of the output, so that background children are neither blocked nor
  /// sent SIGPIPE.
  void discard();

  void close();
  bool is_open() const { return pipe_.is_open(); }
  int descriptor() { return pipe_.native_handle(); }

 private:
  std::string read_some(std::size_t maximum);
  std::size_t bytes_waiting();

  asio::posix::stream_descriptor pipe_;
  std::optional<std::size_t> left_;  // Once it is sealed.
  bool waiting_ = false;
  bool readable_ = false;
  bool discarding_ = false;
};

}  // namespace bellhop::agent::exec
