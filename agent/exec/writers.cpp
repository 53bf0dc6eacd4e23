#include "exec/writers.hpp"

#include <algorithm>

namespace bellhop::agent::exec {
namespace {

constexpr std::size_t most_writers = 64;
constexpr Writers::Progress given_up{SIZE_MAX, true};

}  // namespace

std::shared_ptr<Writers::Progress> Writers::resume(const std::string& name,
                                                   std::uint64_t sequence) {
  if (const auto known = std::ranges::find(writers_, name, &Writer::name);
      known != writers_.end()) {
    if (sequence == known->sequence) return known->progress;
    if (sequence < known->sequence) return std::make_shared<Progress>(given_up);
    *known->progress = given_up;
    writers_.erase(known);
  }
  writers_.push_front({name, sequence});
  if (writers_.size() > most_writers) writers_.pop_back();
  return writers_.front().progress;
}

}  // namespace bellhop::agent::exec
