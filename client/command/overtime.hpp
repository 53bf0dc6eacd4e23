#pragma once

#include "support/time.hpp"

#include <bellhop/client.hpp>

#include <boost/asio/steady_timer.hpp>

namespace bellhop::command {

/// Hangs up on a guest that does not enforce a command's timeout. Use it on the main thread.
///
/// The guest gets five seconds more, which run only while that thread is free: a slow reader of
/// the output is no fault of the guest's.
class Overtime {
 public:
  /// A `timeout` of zero is none.
  Overtime(const asio::any_io_executor& executor, Client agent, Duration timeout);

  bool ran_out() const { return *ticks_left_ == 0; }

 private:
  void wait();

  Client agent_;
  asio::steady_timer timer_;
  std::shared_ptr<int> ticks_left_ = std::make_shared<int>(50);
};

}  // namespace bellhop::command
