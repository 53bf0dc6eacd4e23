#pragma once

#include "support/time.hpp"

#include <algorithm>
#include <cstddef>

namespace bellhop {

/// Limits a rate with a leaky bucket: it allows a burst at once, and then a steady rate.
class RateLimiter {
 public:
  RateLimiter(std::size_t burst, Clock::duration per_unit)
      : per_unit_(per_unit), burst_(cost(burst)) {}

  void spend(Time now, std::size_t units) { due_ = std::max(due_, now - burst_) + cost(units); }

  /// The time from which the rate is within the limit again.
  Time due() const { return due_; }

 private:
  Clock::duration cost(std::size_t units) const {
    return per_unit_ * static_cast<Clock::rep>(units);
  }

  Clock::duration per_unit_;
  Clock::duration burst_;
  Time due_ = Time::min();
};

}  // namespace bellhop
