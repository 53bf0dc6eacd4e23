#include "exec/jobs/input_writers.hpp"

#include <algorithm>

namespace bellhop::agent::exec {
namespace {

constexpr std::size_t max_writers = 64;

}  // namespace

std::shared_ptr<InputWriters::Progress> InputWriters::resume(const std::string& name,
                                                             std::uint64_t sequence) {
  if (const auto known = std::ranges::find(writers_, name, &Writer::name);
      known != writers_.end()) {
    if (sequence == known->sequence) return known->progress;
    if (sequence < known->sequence) return std::make_shared<Progress>(Progress{0, true});
    known->progress->is_over = true;
    writers_.erase(known);
  }
  writers_.push_front({name, sequence});
  if (writers_.size() > max_writers) writers_.pop_back();
  return writers_.front().progress;
}

std::vector<SavedWriter> InputWriters::save() const {
  std::vector<SavedWriter> saved;
  saved.reserve(writers_.size());
  for (const auto& [name, sequence, progress] : writers_) {
    saved.push_back({name, sequence, progress->written, progress->is_over});
  }
  return saved;
}

void InputWriters::restore(const std::vector<SavedWriter>& saved) {
  for (const auto& [name, sequence, written, is_over] : saved) {
    writers_.push_back({name, sequence, std::make_shared<Progress>(Progress{written, is_over})});
  }
}

}  // namespace bellhop::agent::exec
