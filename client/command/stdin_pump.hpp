#pragma once

#include "support/fd.hpp"

#include <bellhop/process.hpp>

#include <exception>
#include <thread>

namespace bellhop::command {

/// Copies standard input to a process, and then closes the process's.
///
/// It has a thread, because the input may be a file, which epoll refuses, or a terminal that the
/// shell shares, which must not be made non-blocking.
class StdinPump {
 public:
  explicit StdinPump(Process& process);
  StdinPump(const StdinPump&) = delete;
  StdinPump& operator=(const StdinPump&) = delete;

  /// Cancels the process if it still runs, since that is what ends a write to it.
  ~StdinPump();

  /// Stops as the destructor does. If reading had failed, which kills the process rather than let
  /// it take part of its input for the whole, this throws the reason.
  void finish();

 private:
  asio::awaitable<void> copy();
  std::string read_some() const;
  void stop();

  Process& process_;
  Fd stop_event_;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace bellhop::command
