#pragma once

#include "command/attach/loop_thread.hpp"
#include "os/fd.hpp"

#include <atomic>
#include <exception>
#include <functional>
#include <optional>
#include <string>

namespace bellhop::command {

/// Copies standard input to the guest, and then its end.
///
/// It has a thread, because the input may be a file, which epoll refuses, or a terminal that the
/// shell shares, which must not be made non-blocking.
class StdinForwarder {
 public:
  struct Sink {
    /// Throws `closed` if no more is wanted.
    std::function<asio::awaitable<void>(std::string bytes)> write;
    std::function<asio::awaitable<void>()> end;

    /// Is called if the input cannot be read, and must make the main thread fail. Otherwise the
    /// command would take a part of its input for the whole.
    std::function<void()> abort;
  };

  /// `source` takes the place of standard input.
  explicit StdinForwarder(Sink sink, Fd source = Fd());
  StdinForwarder(const StdinForwarder&) = delete;
  StdinForwarder& operator=(const StdinForwarder&) = delete;
  ~StdinForwarder() { stop(); }

  /// Stops as the destructor does. If it had broken off, this throws the reason.
  void finish();

 private:
  asio::awaitable<void> run();
  asio::awaitable<void> copy();
  std::optional<std::string> read_some() const;
  void stop();

  Sink sink_;
  Fd source_;
  std::atomic<bool> stopping_ = false;
  Fd stop_event_;
  std::exception_ptr failure_;
  LoopThread thread_;
};

}  // namespace bellhop::command
