#include "runtime/lifecycle.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <fmt/format.h>

#include <array>
#include <csignal>
#include <cstring>

namespace bellhop::agent {
namespace {

constexpr std::array usual_stop_signals = {SIGTERM, SIGINT};

/// What busybox's halt and poweroff send to init, and a power supply's daemon.
constexpr std::array init_stop_signals = {SIGUSR1, SIGUSR2, SIGPWR};

}  // namespace

Lifecycle::Lifecycle(asio::io_context& loop, Log log, bool is_machine_init)
    : loop_(loop), log_(log), signals_(loop) {
  for (const int signal : usual_stop_signals) signals_.add(signal);
  if (is_machine_init) {
    for (const int signal : init_stop_signals) signals_.add(signal);
  }
  signals_.async_wait([this](boost::system::error_code error, int signal) {
    if (!error) stop(fmt::format("on SIG{}", ::sigabbrev_np(signal)));
  });
}

void Lifecycle::run(asio::awaitable<void> life) {
  sigset_t none;
  ::sigemptyset(&none);
  ::pthread_sigmask(SIG_SETMASK, &none, nullptr);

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
    } catch (...) {
      log_(LogLevel::error, "a user's code threw something that is no std::exception");
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void Lifecycle::stop(std::string_view stop_reason, Duration grace) {
  if (grace_) return;
  grace_ = grace;
  stop_reason_ = stop_reason;
  asked_.notify();
  log_(LogLevel::info, fmt::format("stopping {}", stop_reason));
}

void Lifecycle::replace(std::string program) {
  log_(LogLevel::info, fmt::format("restarting as the new {}", program));
  replacement_ = std::move(program);
  asked_.notify();
}

asio::awaitable<Duration> Lifecycle::wait_for_end() {
  while (!grace_ && !replacement_) co_await asked_.wait();
  co_return grace_.value_or(default_grace);
}

asio::awaitable<void> Lifecycle::hold_signals() {
  sigset_t held;
  ::sigemptyset(&held);
  for (const int signal : usual_stop_signals) ::sigaddset(&held, signal);
  for (const int signal : init_stop_signals) ::sigaddset(&held, signal);
  ::pthread_sigmask(SIG_BLOCK, &held, nullptr);

  // Asio hears of a signal through a pipe. A timer makes it poll that, and the post comes after.
  asio::steady_timer poll(loop_, Duration::zero());
  co_await poll.async_wait(asio::use_awaitable);
  co_await asio::post(loop_, asio::use_awaitable);
}

}  // namespace bellhop::agent
