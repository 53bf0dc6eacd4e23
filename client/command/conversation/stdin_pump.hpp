#pragma once

#include "command/conversation/sidecar.hpp"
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
class StdinPump {
 public:
  struct Sink {
    /// Throws `closed` if no more is wanted.
    std::function<asio::awaitable<void>(std::string bytes)> write;
    std::function<asio::awaitable<void>()> end;

    /// Makes the main thread fail. A command must not take a part of its input for the whole.
    std::function<void()> break_off;
  };

  /// `source` takes the place of standard input.
  explicit StdinPump(Sink sink, Fd source = Fd());
  StdinPump(const StdinPump&) = delete;
  StdinPump& operator=(const StdinPump&) = delete;
  ~StdinPump() { stop(); }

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
  Sidecar thread_;
};

}  // namespace bellhop::command
