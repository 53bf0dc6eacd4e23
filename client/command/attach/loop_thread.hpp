#pragma once

#include <bellhop/namespaces.hpp>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/cancellation_signal.hpp>
#include <boost/asio/io_context.hpp>

#include <thread>

namespace bellhop::command {

/// A coroutine on a thread of its own, for what must go on while the main thread is blocked on its
/// output. Make it the last member of its owner, so that it stops first.
class LoopThread {
 public:
  LoopThread() = default;
  LoopThread(const LoopThread&) = delete;
  LoopThread& operator=(const LoopThread&) = delete;
  ~LoopThread() { stop(); }

  asio::any_io_executor executor() { return loop_.get_executor(); }

  /// Whatever `task` throws is dropped.
  void start(asio::awaitable<void> task);

  /// Cancels it, and waits for it.
  void stop();

 private:
  asio::cancellation_signal cancel_;
  asio::io_context loop_{1};
  std::thread thread_;
};

}  // namespace bellhop::command
