#include "support/wakeup.hpp"

#include <bellhop/error.hpp>

namespace bellhop {

asio::awaitable<void> Wakeup::wait() {
  return suspend<Nothing>([this](Completion<Nothing> done, asio::cancellation_slot slot) {
    const std::uint64_t number = next_number_++;
    sleepers_.emplace(number, std::move(done));
    on_cancellation(slot, [this, number] {
      const auto sleeper = sleepers_.extract(number);
      if (!sleeper) return;
      sleeper.mapped().fail(
          std::make_exception_ptr(Error(Errc::cancelled, "the wait was cancelled")));
    });
  });
}

void Wakeup::notify() {
  for (auto& [number, sleeper] : std::exchange(sleepers_, {})) sleeper.succeed();
}

}  // namespace bellhop
