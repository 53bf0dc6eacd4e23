#pragma once

#include "support/time.hpp"

#include <cstdint>
#include <utility>

namespace bellhop {

/// Decides whether a wait that has run out may go on, because its connection is slow and still
/// moving the bytes that are ahead of it.
class SlowLinkGrace {
 public:
  /// `bytes` is what the connection has transferred when the wait begins.
  explicit SlowLinkGrace(std::uint64_t bytes = 0) : bytes_at_start_(bytes), bytes_before_(bytes) {}

  /// Call it each time that `period` has passed.
  bool extends(std::uint64_t bytes, Duration period) {
    const bool is_moving =
        std::cmp_greater_equal(bytes - bytes_before_, period.count() * min_bytes_per_ms);
    bytes_before_ = bytes;
    waited_ += period;
    return is_moving && bytes - bytes_at_start_ < max_backlog_bytes && waited_ < max_wait;
  }

 private:
  static constexpr int min_bytes_per_ms = 1;

  /// Once this much has moved, the connection cannot be what holds the wait up.
  static constexpr std::uint64_t max_backlog_bytes = 16 << 20;

  /// A hostile server can keep the bytes moving.
  static constexpr std::chrono::minutes max_wait{20};

  std::uint64_t bytes_at_start_;
  std::uint64_t bytes_before_;
  Duration waited_{};
};

}  // namespace bellhop
