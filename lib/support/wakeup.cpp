#include "support/wakeup.hpp"

#include <bellhop/error.hpp>

namespace bellhop {

asio::awaitable<Nothing> Wakeup::wait() {
  return suspend<Nothing>([this](Completion<Nothing> done, asio::cancellation_slot slot) {
    sleeper_ = std::move(done);
    on_cancellation(slot, [this] {
      sleeper_.fail(std::make_exception_ptr(Error(Errc::cancelled, "the wait was cancelled")));
    });
  });
}

}  // namespace bellhop
