#pragma once

#include <atomic>
#include <cstddef>
#include <utility>

namespace bellhop::wire {

/// The memory that all of a server's buffers share. Threads that work for a call draw on it too.
class Budget {
 public:
  explicit Budget(std::size_t limit) : limit_(limit) {}

  std::size_t used() const { return used_.load(std::memory_order_relaxed); }
  std::size_t available() const {
    const std::size_t now = used();
    return now < limit_ ? limit_ - now : 0;
  }

 private:
  friend class Reservation;

  std::size_t limit_;
  std::atomic<std::size_t> used_ = 0;
};

/// A share of a budget, given back when it is destroyed. It is kept beside the buffer it pays for.
class Reservation {
 public:
  /// Without a budget, everything is granted.
  explicit Reservation(Budget* budget = nullptr) : budget_(budget) {}
  Reservation(Reservation&& other) noexcept
      : budget_(other.budget_), bytes_(std::exchange(other.bytes_, 0)) {}
  Reservation& operator=(Reservation&& other) noexcept {
    release();
    budget_ = other.budget_;
    bytes_ = std::exchange(other.bytes_, 0);
    return *this;
  }
  ~Reservation() { release(); }

  /// Takes `bytes` more, unless that would pass the limit by more than `overdraft`.
  [[nodiscard]] bool try_grow(std::size_t bytes, std::size_t overdraft = 0) {
    if (budget_ == nullptr) return true;
    const std::size_t limit = budget_->limit_ + overdraft;
    std::size_t used = budget_->used();
    do {
      if (used > limit || bytes > limit - used) return false;
    } while (!budget_->used_.compare_exchange_weak(used, used + bytes, std::memory_order_relaxed));
    bytes_ += bytes;
    return true;
  }

  /// Accounts for memory that is already in use, even past the limit. New calls then get `busy`.
  void charge(std::size_t bytes) {
    if (budget_ == nullptr) return;
    budget_->used_.fetch_add(bytes, std::memory_order_relaxed);
    bytes_ += bytes;
  }

  void release() {
    if (bytes_ > 0) budget_->used_.fetch_sub(std::exchange(bytes_, 0), std::memory_order_relaxed);
  }

 private:
  Budget* budget_;
  std::size_t bytes_ = 0;
};

}  // namespace bellhop::wire
