#pragma once

#include "runtime/running_time.hpp"
#include "support/deadline_queue.hpp"

#include <bellhop/namespaces.hpp>

#include <boost/asio/steady_timer.hpp>

#include <functional>
#include <optional>

namespace bellhop::agent {

/// Timers that count only the time for which the guest runs: see `RunningTime`.
class RunningClock {
 public:
  /// Destroying it cancels it. It may outlive the clock.
  class Timer {
   public:
    Time expiry() const { return expiry_; }

   private:
    friend RunningClock;
    Time expiry_ = never;
    std::function<void()> on_expiry_;
    DeadlineQueue<Timer>::Entry entry_;
  };

  /// While any timer is set, the clock wakes once in each `step`. A pause that is shorter than a
  /// step may go unnoticed. With no timer set, it neither wakes nor notices anything.
  RunningClock(const asio::any_io_executor& executor, Duration step);

  Time now();

  /// `on_expiry` may destroy the timer.
  void set(Timer& timer, Duration wait, std::function<void()> on_expiry);

 private:
  void start_step();
  void on_step_end();

  Duration step_;
  RunningTime time_;
  std::optional<Duration> busy_at_step_start_;
  DeadlineQueue<Timer> timers_;
  Time wakes_at_ = never;  // By this clock.
  asio::steady_timer step_timer_;
};

}  // namespace bellhop::agent
