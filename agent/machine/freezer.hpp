#pragma once

#include "machine/freeze_order.hpp"
#include "os/workers.hpp"
#include "runtime/log.hpp"
#include "runtime/running_clock.hpp"
#include "support/wakeup.hpp"

#include <bellhop/methods/machine.hpp>

#include <functional>
#include <memory>

namespace bellhop::agent::machine {

/// Freezes the machine's writable file systems, and thaws them when asked or at a timeout. Threads
/// do the work, so the event loop keeps answering.
class Freezer {
 public:
  /// `interrupt_commands` is called while a freeze is slow: see `interrupt_commands_soon`.
  Freezer(asio::any_io_executor executor, RunningClock& clock, Log log,
          std::function<void()> interrupt_commands)
      : executor_(std::move(executor)),
        clock_(clock),
        log_(log),
        interrupt_commands_(std::move(interrupt_commands)) {}

  /// While they are frozen, it only starts the timeout anew. If it fails, nothing stays frozen. It
  /// fails at the timeout even if a disk is stuck.
  asio::awaitable<FreezeReport> freeze(Duration timeout);

  /// With no freeze of its own, it thaws whatever another program or an earlier agent has frozen.
  asio::awaitable<ThawReport> thaw();

  /// Thaws only a freeze of its own.
  asio::awaitable<void> thaw_if_frozen();

  /// As `thaw`, and forgets that a freeze has expired, since that happened to the original machine.
  asio::awaitable<void> thaw_clone();

  /// Also true while a freeze or a thaw is under way.
  bool is_frozen() const { return freeze_ || freezing_ || is_thawing_; }

 private:
  class Freeze;

  asio::awaitable<void> run_freeze(std::shared_ptr<Freeze> attempt);
  void interrupt_commands_soon();
  void start_timer();
  asio::awaitable<void> thaw_at_timeout();
  asio::awaitable<ThawReport> run_thaw();

  asio::any_io_executor executor_;
  RunningClock& clock_;
  Log log_;
  std::function<void()> interrupt_commands_;
  std::shared_ptr<Freeze> freeze_;    // Until it is thawed.
  std::shared_ptr<Freeze> freezing_;  // Until its thread returns, which may be after the thaw.
  FreezeReport report_;
  std::exception_ptr failure_;  // Of the last freeze.
  Duration timeout_{};
  std::optional<RunningClock::Timer> timer_;
  std::optional<RunningClock::Timer> interrupt_timer_;
  bool is_thawing_ = false;

  // A freeze that comes too late to extend the last one must not hide the gap between them. So
  // an expiry is forgotten only at a freeze that follows a thaw.
  bool has_expired_ = false;
  bool expiry_was_reported_ = false;
  Wakeup changed_;

  // Apart, so that a thaw need not wait for a freeze that is stuck on one disk.
  Workers freezing_thread_{"freezing", 1};
  Workers thawing_thread_{"thawing", 1};
};

}  // namespace bellhop::agent::machine
