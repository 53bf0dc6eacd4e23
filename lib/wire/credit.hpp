#pragma once

#include <bellhop/limits.hpp>

#include <algorithm>
#include <cstdint>
#include <utility>

namespace bellhop::wire {

/// How many bytes of a stream this side may still send.
class SendCredit {
 public:
  void grant(std::uint64_t bytes) { left_ += std::min(bytes, limits::max_integer - left_); }

  /// Spends as much of `wanted` as one `data` message may carry now, and says how much that is.
  std::size_t spend(std::size_t wanted) {
    const auto bytes = std::min<std::uint64_t>({wanted, left_, limits::max_data_bytes});
    left_ -= bytes;
    return static_cast<std::size_t>(bytes);
  }

 private:
  std::uint64_t left_ = 0;
};

/// How many bytes of a stream the other side may still send, and how much new credit is due to it.
class ReceiveWindow {
 public:
  explicit ReceiveWindow(std::size_t size = 0) : size_(size), left_(size) {}

  std::size_t left() const { return left_; }
  void receive(std::size_t bytes) { left_ -= bytes; }

  /// Enlarges the window. The caller must send the other side that much credit.
  void widen(std::size_t bytes) {
    size_ += bytes;
    left_ += bytes;
  }

  /// Notes that the reader is done with `bytes`, and gives the credit to send now, if any.
  /// Waiting for half a window saves messages, and leaves the sender the other half meanwhile.
  std::size_t consume(std::size_t bytes) {
    owed_ += bytes;
    if (owed_ < size_ / 2) return 0;
    left_ += owed_;
    return std::exchange(owed_, 0);
  }

 private:
  std::size_t size_;
  std::size_t left_;
  std::size_t owed_ = 0;
};

}  // namespace bellhop::wire
