#include "library/tree/task_pool.hpp"

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/cancellation_signal.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <fmt/format.h>

#include <list>

namespace bellhop::tree {

void TaskPool::run(std::size_t count, std::size_t width, const Task& task) {
  std::size_t next = 0;
  run_queue([&] { return next < count; }, width, [&] { return task(next++); });
}

void TaskPool::run_queue(const std::function<bool()>& has_work, std::size_t width,
                         const TakeTask& take_task) {
  // A thread that lets go of the last work stops the loop a moment later. Were `run` to begin in
  // between, it would return at once, and that stop would hit the loop's next use.
  auto work = asio::make_work_guard(loop_);
  std::list<asio::cancellation_signal> running;
  const auto start_worker = [&] {
    const auto signal = running.emplace(running.end());
    const auto on_done = [this, &running, signal](const std::exception_ptr& error) {
      running.erase(signal);
      if (!failure_) failure_ = error;
    };
    asio::co_spawn(loop_, run_worker(take_task(), has_work, take_task),
                   asio::bind_cancellation_slot(signal->slot(), on_done));
  };

  note_activity();
  loop_.restart();
  while (!failure_ && !is_aborted_) {
    while (running.size() < width && has_work()) start_worker();
    if (running.empty()) break;
    if (loop_.run_one_until(limit_) > 0 || Clock::now() < limit_) continue;
    if (last_refusal_ || !grace_.extends(client_.bytes_transferred(), patience_)) {
      failure_ = std::make_exception_ptr(timeout_error());
    }
    limit_ = expiry(Clock::now(), patience_);
  }
  loop_.poll();  // Asio 1.81 mishandles a coroutine that is cancelled before it has begun.
  // From outside the loop a cancellation is queued, and its worker could end before it is
  // delivered.
  asio::post(loop_, [&] {
    for (auto& signal : running) signal.emit(asio::cancellation_type::terminal);
    work.reset();
  });
  loop_.run();  // Until the connection's thread has let go of it too.

  throw_if_cancelled();
  if (failure_) std::rethrow_exception(failure_);
}

asio::awaitable<void> TaskPool::run_worker(asio::awaitable<void> first,
                                           const std::function<bool()>& has_work,
                                           const TakeTask& take_task) {
  if (failure_ || is_aborted_) co_return;
  co_await std::move(first);
  for (note_activity(); has_work() && !failure_ && !is_aborted_; note_activity()) {
    co_await take_task();
  }
}

void TaskPool::note_activity() {
  limit_ = expiry(Clock::now(), patience_);
  grace_ = SlowLinkGrace(client_.bytes_transferred());
  last_refusal_.reset();
}

void TaskPool::abort() {
  is_aborted_ = true;
  asio::post(loop_, [] {});
}

void TaskPool::throw_if_cancelled() const {
  if (is_aborted_) throw Error(Errc::cancelled, "the transfer was cancelled");
}

Error TaskPool::timeout_error() const {
  return last_refusal_.value_or(
      Error(Errc::timeout, fmt::format("nothing has moved for {} ms", patience_.count())));
}

}  // namespace bellhop::tree
