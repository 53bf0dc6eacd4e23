#include "overtime.hpp"

namespace bellhop::command {

Overtime::Overtime(const asio::any_io_executor& executor, Client agent, Duration timeout)
    : agent_(std::move(agent)), timer_(executor, expiry(Clock::now(), timeout)) {
  wait();
}

void Overtime::wait() {
  // A tick may already be queued when this object goes.
  timer_.async_wait([this, alive = std::weak_ptr(ticks_left_)](boost::system::error_code) {
    if (alive.expired()) return;
    if (--*ticks_left_ == 0) {
      agent_.close();
      return;
    }
    timer_.expires_after(Duration(100));
    wait();
  });
}

}  // namespace bellhop::command
