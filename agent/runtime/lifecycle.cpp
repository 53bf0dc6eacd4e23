#include "runtime/lifecycle.hpp"

#include <boost/asio/co_spawn.hpp>
#include <fmt/core.h>

#include <csignal>
#include <cstring>

namespace bellhop::agent {

Lifecycle::Lifecycle(asio::io_context& loop, Log log, bool is_machine_init)
    : loop_(loop), log_(log), signals_(loop, SIGTERM, SIGINT) {
  if (is_machine_init) {
    // What busybox's halt and poweroff send to init, and a power supply's daemon.
    for (const int signal : {SIGUSR1, SIGUSR2, SIGPWR}) signals_.add(signal);
  }
  signals_.async_wait([this](boost::system::error_code error, int signal) {
    if (!error) stop(fmt::format("on SIG{}", ::sigabbrev_np(signal)));
  });
}

void Lifecycle::run(asio::awaitable<void> life) {
  std::exception_ptr failure;
  asio::co_spawn(loop_, std::move(life), [&](std::exception_ptr error) {
    failure = std::move(error);
    loop_.stop();
  });

  while (!loop_.stopped()) {
    try {
      loop_.run();
    } catch (const std::exception& error) {
      // Such as a failed allocation in one connection. The others, and the guest, still need us.
      log_(LogLevel::error, error.what());
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void Lifecycle::stop(std::string_view occasion, Duration grace) {
  if (grace_) return;
  grace_ = grace;
  occasion_ = occasion;
  asked_.notify();
  log_(LogLevel::info, fmt::format("stopping {}", occasion));
}

asio::awaitable<Duration> Lifecycle::wait_for_stop() {
  while (!grace_) co_await asked_.wait();
  co_return *grace_;
}

}  // namespace bellhop::agent
