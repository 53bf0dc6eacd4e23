#pragma once

#include <bellhop/error.hpp>
#include <bellhop/limits.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <utility>

namespace bellhop {

/// A limit on the memory that a server's buffers take together. It only counts, and allocates
/// nothing. Any thread may take a share of it, through a `MemoryReservation`.
class MemoryBudget {
 public:
  static std::shared_ptr<MemoryBudget> of_mib(std::size_t mib);

  /// With a `whole`, this is a part of that budget: each share counts against both.
  explicit MemoryBudget(std::size_t limit, MemoryBudget* whole = nullptr)
      : limit_(limit), whole_(whole) {}

  std::size_t limit() const { return limit_; }
  std::size_t used() const { return used_.load(std::memory_order_relaxed); }
  std::size_t available() const { return limit_ - std::min(used(), limit_); }

  /// Whether almost nothing is left. Buffers that cannot be refused are then kept small.
  bool is_scarce() const { return available() < limits::max_data_bytes; }

  /// The `busy` error for a share that does not fit.
  Error no_room_error() const;

  /// Calls `observer`, on any thread, whenever `used` passes a multiple of 1 MiB.
  void observe(std::function<void(std::size_t used)> observer) { observer_ = std::move(observer); }

 private:
  friend class MemoryReservation;

  bool try_take(std::size_t bytes, std::size_t overdraft) {
    const std::size_t maximum = limit_ + overdraft;
    std::size_t before = used();
    do {
      if (before > maximum || bytes > maximum - before) return false;
    } while (!used_.compare_exchange_weak(before, before + bytes, std::memory_order_relaxed));
    if (whole_ != nullptr && !whole_->try_take(bytes, overdraft)) {
      used_.fetch_sub(bytes, std::memory_order_relaxed);
      return false;
    }
    notify_observer(before, before + bytes);
    return true;
  }

  void take(std::size_t bytes) {
    const std::size_t before = used_.fetch_add(bytes, std::memory_order_relaxed);
    notify_observer(before, before + bytes);
    if (whole_ != nullptr) whole_->take(bytes);
  }

  void give_back(std::size_t bytes) {
    const std::size_t before = used_.fetch_sub(bytes, std::memory_order_relaxed);
    notify_observer(before, before - bytes);
    if (whole_ != nullptr) whole_->give_back(bytes);
  }

  void notify_observer(std::size_t before, std::size_t after) const {
    if (before >> 20U != after >> 20U && observer_) observer_(after);
  }

  std::size_t limit_;
  MemoryBudget* whole_;
  std::atomic<std::size_t> used_ = 0;
  std::function<void(std::size_t)> observer_;
};

/// A share of a `MemoryBudget`, which is given back when this object is destroyed. Keep it beside
/// the buffer that it accounts for. The budget must outlive it.
class MemoryReservation {
 public:
  /// Without a budget, everything is granted.
  MemoryReservation() = default;
  explicit MemoryReservation(MemoryBudget* budget) : budget_(budget) {}
  MemoryReservation(MemoryReservation&& other) noexcept
      : budget_(other.budget_), bytes_(std::exchange(other.bytes_, 0)) {}
  MemoryReservation& operator=(MemoryReservation&& other) noexcept {
    release();
    budget_ = other.budget_;
    bytes_ = std::exchange(other.bytes_, 0);
    return *this;
  }
  ~MemoryReservation() { release(); }

  std::size_t bytes() const { return bytes_; }

  /// Takes `bytes` more, unless that would pass the limit by more than `overdraft`.
  [[nodiscard]] bool try_grow(std::size_t bytes, std::size_t overdraft = 0) {
    if (budget_ == nullptr) return true;
    if (!budget_->try_take(bytes, overdraft)) return false;
    bytes_ += bytes;
    return true;
  }

  /// Accounts for memory that is already in use, even past the limit. New calls then get `busy`.
  void set(std::size_t bytes) {
    if (bytes != bytes_ && budget_ != nullptr) resize(bytes);
  }

  void release() { set(0); }

 private:
  void resize(std::size_t bytes);

  MemoryBudget* budget_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace bellhop
