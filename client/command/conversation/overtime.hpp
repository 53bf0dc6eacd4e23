#pragma once

#include "support/time.hpp"

#include <bellhop/client.hpp>

#include <boost/asio/steady_timer.hpp>

namespace bellhop::command {

/// Hangs up on a guest that does not enforce a command's timeout. Use it on the main thread.
class Overtime {
 public:
  /// A `deadline` of zero is none.
  Overtime(const asio::any_io_executor& executor, Client agent, Duration deadline);

  /// The deadline counts anew from here.
  void restart();

  /// Time that was lost to a slow reader of the output is no fault of the guest's.
  void excuse(Clock::duration time);

  bool ran_out() const { return *ran_out_; }

 private:
  void wait();

  Client agent_;
  Duration deadline_;
  Time limit_ = never;
  asio::steady_timer timer_;
  std::shared_ptr<bool> ran_out_ = std::make_shared<bool>(false);
};

}  // namespace bellhop::command
