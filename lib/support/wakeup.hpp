#pragma once

#include "support/suspend.hpp"

namespace bellhop {

/// Lets one coroutine sleep until something on the same executor changes. Like a condition
/// variable it remembers nothing, so wait in a loop that tests the condition.
class Wakeup {
 public:
  /// Throws `cancelled` if the coroutine is cancelled.
  asio::awaitable<Nothing> wait();
  void notify() { sleeper_.succeed(); }

 private:
  Completion<Nothing> sleeper_;
};

}  // namespace bellhop
