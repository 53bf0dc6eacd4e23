#include "command/attach/watchdog.hpp"

namespace bellhop::command {

Watchdog::Watchdog(const asio::any_io_executor& executor, Client agent, Duration deadline,
                   OnSlowLink on_slow_link)
    : agent_(std::move(agent)), deadline_(deadline), timer_(executor) {
  if (on_slow_link == OnSlowLink::waits) grace_.emplace(agent_.bytes_transferred());
  restart();
}

void Watchdog::extend(Clock::duration time) {
  if (limit_ != never) limit_ += time;
}

void Watchdog::restart() {
  limit_ = expiry(Clock::now(), deadline_);
  wait();
}

void Watchdog::wait() {
  timer_.expires_at(limit_);
  // The handler may already be queued when this object goes.
  timer_.async_wait([this, alive = std::weak_ptr(ran_out_)](boost::system::error_code error) {
    if (error || alive.expired()) return;
    if (Clock::now() < limit_) {
      wait();
      return;
    }
    if (grace_ && grace_->extends(agent_.bytes_transferred(), deadline_)) {
      restart();
      return;
    }
    *ran_out_ = true;
    agent_.close();
  });
}

}  // namespace bellhop::command
