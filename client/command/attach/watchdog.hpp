#pragma once

#include "support/slow_link.hpp"
#include "support/time.hpp"

#include <bellhop/client.hpp>

#include <boost/asio/steady_timer.hpp>

#include <optional>

namespace bellhop::command {

/// Hangs up on a guest that does not enforce a command's timeout. Use it on the main thread.
class Watchdog {
 public:
  /// What it does at the deadline, while the connection is slow but moving.
  enum class OnSlowLink : std::uint8_t { hangs_up, waits };

  /// A `deadline` of zero is none.
  Watchdog(const asio::any_io_executor& executor, Client agent, Duration deadline,
           OnSlowLink on_slow_link = OnSlowLink::hangs_up);

  /// The deadline counts anew from here.
  void restart();

  /// Time that was lost to a slow reader of the output is no fault of the guest's.
  void extend(Clock::duration time);

  bool ran_out() const { return *ran_out_; }

 private:
  void wait();

  Client agent_;
  Duration deadline_;
  std::optional<SlowLinkGrace> grace_;
  Time limit_ = never;
  asio::steady_timer timer_;
  std::shared_ptr<bool> ran_out_ = std::make_shared<bool>(false);
};

}  // namespace bellhop::command
