#pragma once

#include "support/time.hpp"

#include <bellhop/namespaces.hpp>

#include <boost/asio/steady_timer.hpp>

namespace bellhop {

/// One timer for many deadlines. Most deadlines are never reached, so it is only ever moved
/// earlier. When it fires, its owner does what is due, and asks for the next time.
class WakeTimer {
 public:
  explicit WakeTimer(const asio::any_io_executor& executor) : timer_(executor) {}

  /// Has the timer fire no later than `time`. If it has to be set anew, `make_handler()` gives its
  /// completion handler, which must call `on_fired` unless it gets an error.
  template <class MakeHandler>
  void wake_by(Time time, MakeHandler make_handler) {
    if (time >= set_for_) return;
    set_for_ = time;
    timer_.expires_at(time);
    timer_.async_wait(make_handler());
  }

  void on_fired() { set_for_ = never; }

  void cancel() {
    set_for_ = never;
    timer_.cancel();
  }

 private:
  asio::steady_timer timer_;
  Time set_for_ = never;
};

}  // namespace bellhop
