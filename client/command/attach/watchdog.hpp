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
  /// What to do at the deadline if the connection is slow, but still moving bytes.
  enum class OnSlowLink : std::uint8_t { hangs_up, waits };

  /// A `deadline` of zero is none.
  Watchdog(const asio::any_io_executor& executor, Client agent, Duration deadline,
           OnSlowLink on_slow_link = OnSlowLink::hangs_up);

  /// The deadline counts anew from here.
  void restart();

  /// Extends the deadline by time that was spent waiting for the reader of the output.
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
