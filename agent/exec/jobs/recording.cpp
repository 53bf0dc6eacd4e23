#include "exec/jobs/recording.hpp"

#include "methods/jobs.hpp"

#include <algorithm>

namespace bellhop::agent::exec {

void Recording::Track::drop(std::size_t bytes) {
  kept.erase(kept.begin(),
             kept.begin() + static_cast<std::ptrdiff_t>(std::min(bytes, kept.size())));
}

std::size_t Recording::most_unsent() const {
  return std::max(tracks_[0].end - tracks_[0].sent, tracks_[1].end - tracks_[1].sent);
}

std::size_t Recording::room() const {
  return lossless_ ? capacity_ / 2 - std::min(most_unsent(), capacity_ / 2) : capacity_;
}

bool Recording::owes_output() const { return lossless_ && most_unsent() > 0; }

void Recording::add(const Chunk& chunk) {
  Track& track = tracks_[methods::output_index(chunk.channel).value()];
  track.kept.insert(track.kept.end(), chunk.bytes.data(), chunk.bytes.data() + chunk.bytes.size());
  track.end += chunk.bytes.size();
  const std::size_t unsent = lossless_ ? track.end - track.sent : 0;
  const std::size_t to_keep = std::max(capacity_, unsent + capacity_ / 2);
  if (track.kept.size() > to_keep) track.drop(track.kept.size() - to_keep);
}

std::optional<Chunk> Recording::next(Cursor& cursor, std::size_t most) const {
  for (std::size_t tried = 0; tried < tracks_.size(); ++tried) {
    cursor.turn = (cursor.turn + 1) % tracks_.size();
    const Track& track = tracks_[cursor.turn];
    const std::uint64_t from = std::max(cursor.offsets[cursor.turn], track.begin());
    if (from >= track.end) continue;

    std::string bytes(std::min<std::uint64_t>(most, track.end - from), '\0');
    const auto first = track.kept.begin() + static_cast<std::ptrdiff_t>(from - track.begin());
    std::copy(first, first + std::ssize(bytes), bytes.data());
    cursor.offsets[cursor.turn] = from + bytes.size();
    return Chunk{std::string(methods::output_channels[cursor.turn]), std::move(bytes), from};
  }
  return std::nullopt;
}

void Recording::mark_sent(const Cursor& cursor) {
  for (std::size_t channel = 0; channel < tracks_.size(); ++channel) {
    Track& track = tracks_[channel];
    track.sent = std::clamp(cursor.offsets[channel], track.sent, track.end);
  }
}

void Recording::shed(std::size_t bytes) {
  tracks_[tracks_[0].kept.size() >= tracks_[1].kept.size() ? 0 : 1].drop(bytes);
}

void Recording::clear() {
  for (Track& track : tracks_) std::deque<char>().swap(track.kept);
}

}  // namespace bellhop::agent::exec
