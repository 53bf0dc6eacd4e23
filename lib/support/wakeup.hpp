#pragma once

#include "support/suspend.hpp"

#include <cstdint>
#include <map>

namespace bellhop {

/// Lets coroutines sleep until something on the same executor changes. Like a condition variable it
/// remembers nothing, so wait in a loop that tests the condition.
class Wakeup {
 public:
  /// Throws `cancelled` if the coroutine is cancelled.
  asio::awaitable<void> wait();

  /// Wakes them all.
  void notify();

 private:
  std::map<std::uint64_t, Completion<Nothing>> sleepers_;
  std::uint64_t next_number_ = 0;
};

}  // namespace bellhop
