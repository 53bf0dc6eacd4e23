#include "os/workers.hpp"

#include "os/thread.hpp"
#include "support/time.hpp"

#include <bellhop/error.hpp>

#include <fmt/format.h>

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

namespace bellhop {
namespace {

/// If every thread has been on one job for this long, more jobs would only wait for their deadline.
constexpr std::chrono::seconds stuck_after(5);

}  // namespace

class Workers::Pool : public std::enable_shared_from_this<Pool> {
 public:
  Pool(std::string kind, std::size_t max_threads)
      : kind_(std::move(kind)), max_threads_(max_threads) {}

  /// Gives a number to `withdraw` the job by.
  std::uint64_t add(std::function<void()> work, Completion<Nothing> done, JobKind kind) {
    std::unique_lock lock(mutex_);
    const std::uint64_t number = next_number_++;
    if (const auto refusal = find_thread(); refusal && (kind == JobKind::usual || threads_ == 0)) {
      done.fail(std::make_exception_ptr(Error(Errc::busy, *refusal)));
    } else {
      queue_.emplace(number, Job{std::move(work), std::move(done)});
      lock.unlock();
      changed_.notify_one();
    }
    return number;
  }

  void withdraw(std::uint64_t number) {
    const std::scoped_lock lock(mutex_);
    if (auto job = queue_.extract(number)) {
      job.mapped().done.fail(std::make_exception_ptr(Error(Errc::cancelled, "it never began")));
    }
  }

  void close() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

 private:
  struct Job {
    std::function<void()> work;
    Completion<Nothing> done;
  };

  /// Makes sure that some thread will get to one more job, or says why none will.
  std::optional<std::string> find_thread() {
    if (busy_ + queue_.size() < threads_) return std::nullopt;
    if (threads_ < max_threads_) {
      try {
        start_thread(kind_, [self = shared_from_this()] { self->work(); }).detach();
        ++threads_;
        return std::nullopt;
      } catch (const Error& error) {
        if (threads_ == 0) return error.message();
      }
    }
    if (busy_ < threads_ || Clock::now() - last_start_ < stuck_after) return std::nullopt;
    return fmt::format("all {} threads for {} are stuck", threads_, kind_);
  }

  void work() {
    while (std::optional<Job> job = next_job()) {
      std::exception_ptr error;
      try {
        job->work();
      } catch (...) {
        error = std::current_exception();
      }
      finish(*job, std::move(error));
    }
  }

  std::optional<Job> next_job() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closed_ || !queue_.empty(); });
    if (queue_.empty()) return std::nullopt;
    ++busy_;
    last_start_ = Clock::now();
    return std::move(queue_.extract(queue_.begin()).mapped());
  }

  /// All under the lock. The caller's next job must find this thread free, and `close` must not let
  /// the caller's context go while it is being woken.
  void finish(Job& job, std::exception_ptr error) {
    const std::scoped_lock lock(mutex_);
    --busy_;
    if (error) {
      job.done.fail(std::move(error));
    } else {
      job.done.succeed();
    }
  }

  std::string kind_;
  std::size_t max_threads_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::uint64_t, Job> queue_;
  std::uint64_t next_number_ = 0;
  std::size_t threads_ = 0;
  std::size_t busy_ = 0;
  Time last_start_;
  bool closed_ = false;
};

Workers::Workers(std::string kind, std::size_t max_threads)
    : pool_(std::make_shared<Pool>(std::move(kind), max_threads)) {}

Workers::~Workers() { pool_->close(); }

asio::awaitable<void> Workers::submit(std::function<void()> work, JobKind kind) {
  return suspend<Nothing>(
      [pool = pool_, work = std::move(work), kind](auto done, auto slot) mutable {
        const std::uint64_t number = pool->add(std::move(work), std::move(done), kind);
        if (kind == JobKind::usual)
          on_cancellation(slot, [pool, number] { pool->withdraw(number); });
      });
}

}  // namespace bellhop
