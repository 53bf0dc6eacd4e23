#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace bellhop {

using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;
using Duration = std::chrono::milliseconds;

inline constexpr Time never = Time::max();

/// As good as for ever, and far from overflowing the clock.
inline constexpr Duration max_wait_time = std::chrono::years(100);

inline Duration from_milliseconds(std::uint64_t count) {
  return Duration(std::min<std::uint64_t>(count, max_wait_time.count()));
}

/// When a wait that starts at `start` runs out. Everywhere, a `limit` of zero means none.
inline Time expiry(Time start, Duration limit) {
  if (limit == Duration::zero() || limit >= max_wait_time) return never;
  return start + std::max(limit, Duration::zero());
}

/// The reverse of `expiry`, from now. It is negative, never zero, once `end` has passed.
inline Duration time_left(Time end) {
  if (end == never) return Duration::zero();
  const auto left = std::chrono::ceil<Duration>(end - Clock::now());
  return left > Duration::zero() ? left : Duration(-1);
}

}  // namespace bellhop
