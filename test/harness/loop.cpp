#include "harness/loop.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>

namespace bellhop::test {

void poll_until(const std::function<bool()>& condition) {
  const auto limit = std::chrono::steady_clock::now() + 1min;
  while (!condition()) {
    if (std::chrono::steady_clock::now() >= limit) throw std::logic_error("it never happened");
  }
}

void Loop::settle() {
  context_.restart();
  context_.poll();
}

void Loop::until(const std::function<bool()>& condition, std::chrono::minutes patience) {
  const auto limit = std::chrono::steady_clock::now() + patience;
  const auto work = asio::make_work_guard(context_);
  while (!condition()) {
    context_.restart();  // Each time, since a thread that let go of earlier work may stop it late.
    if (context_.run_one_until(limit) == 0 && std::chrono::steady_clock::now() >= limit) {
      throw std::logic_error("it never happened");
    }
  }
}

void Loop::run_out() {
  context_.restart();
  context_.run();
}

void Loop::inside(const std::function<void()>& action) {
  asio::post(context_, action);
  settle();
}

}  // namespace bellhop::test
