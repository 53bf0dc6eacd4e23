#include <bellhop/memory_budget.hpp>

#include <fmt/format.h>

namespace bellhop {

std::shared_ptr<MemoryBudget> MemoryBudget::of_mib(std::size_t mib) {
  // Half of the range is left free, so that adding an overdraft to the limit cannot overflow.
  return std::make_shared<MemoryBudget>(std::min<std::size_t>(mib, SIZE_MAX >> 21U) << 20U);
}

Error MemoryBudget::no_room_error() const {
  return {Errc::busy, fmt::format("the server's memory budget of {} MiB has no room for this call",
                                  limit_ >> 20U)};
}

void MemoryReservation::resize(std::size_t bytes) {
  if (bytes > bytes_) {
    budget_->take(bytes - bytes_);
  } else {
    budget_->give_back(bytes_ - bytes);
  }
  bytes_ = bytes;
}

}  // namespace bellhop
