#pragma once

#include "support/time.hpp"

#include <poll.h>

#include <algorithm>
#include <climits>
#include <span>

namespace bellhop {

/// Blocks until one of `ends` has an event. Gives false if `limit` comes first.
inline bool poll_until(std::span<pollfd> ends, Time limit) {
  while (Clock::now() < limit) {
    const auto wait =
        limit == never ? -1 : std::clamp<Duration::rep>(time_left(limit).count(), 0, INT_MAX);
    if (::poll(ends.data(), ends.size(), static_cast<int>(wait)) > 0) return true;
  }
  return false;
}

}  // namespace bellhop
