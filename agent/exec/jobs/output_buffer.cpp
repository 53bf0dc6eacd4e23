#include "exec/jobs/output_buffer.hpp"

#include "methods/jobs.hpp"
#include "os/file.hpp"
#include "os/posix.hpp"

#include <fcntl.h>

#include <algorithm>

namespace bellhop::agent::exec {

namespace {

constexpr std::size_t saved_piece_bytes = 64 << 10;

}  // namespace

OutputBuffer::OutputBuffer(std::size_t capacity, const SavedCommand& saved, const Fd& file)
    : OutputBuffer(capacity, saved.is_lossless) {
  channels_[0].end = saved.stdout_bytes;
  channels_[1].end = saved.stderr_bytes;
  for (std::size_t index = 0; index < std::min(saved.channels.size(), channels_.size()); ++index) {
    const auto& [position, size, sent] = saved.channels[index];
    ChannelBuffer& track = channels_[index];
    track.sent = sent;
    for (std::uint64_t done = 0; done < size; done += saved_piece_bytes) {
      const std::size_t wanted = std::min<std::uint64_t>(size - done, saved_piece_bytes);
      const std::string piece = read_at(file, position + done, wanted, "the handover");
      track.kept.insert(track.kept.end(), piece.data(), piece.data() + piece.size());
    }
    // The file is in memory, so this keeps the output of all jobs from being there twice.
    ::fallocate(file.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                static_cast<off_t>(position), static_cast<off_t>(size));
  }
}

std::vector<SavedChannel> OutputBuffer::save(const Fd& file) {
  std::vector<SavedChannel> saved;
  for (ChannelBuffer& track : channels_) {
    const off_t position = checked(::lseek(file.get(), 0, SEEK_END), "write the handover");
    saved.push_back({static_cast<std::uint64_t>(position), track.kept.size(), track.sent});
    while (!track.kept.empty()) {
      std::string piece(std::min(track.kept.size(), saved_piece_bytes), '\0');
      std::copy_n(track.kept.begin(), piece.size(), piece.data());
      write_all(file.get(), piece, "the handover");
      track.drop(piece.size());
    }
  }
  return saved;
}

void OutputBuffer::ChannelBuffer::drop(std::size_t bytes) {
  kept.erase(kept.begin(),
             kept.begin() + static_cast<std::ptrdiff_t>(std::min(bytes, kept.size())));
}

std::size_t OutputBuffer::max_unsent() const {
  return std::max(channels_[0].end - channels_[0].sent, channels_[1].end - channels_[1].sent);
}

std::size_t OutputBuffer::room() const {
  return lossless_ ? capacity_ / 2 - std::min(max_unsent(), capacity_ / 2) : capacity_;
}

bool OutputBuffer::owes_output() const { return lossless_ && max_unsent() > 0; }

void OutputBuffer::add(const Chunk& chunk) {
  ChannelBuffer& track = channels_[methods::output_index(chunk.channel).value()];
  track.kept.insert(track.kept.end(), chunk.bytes.data(), chunk.bytes.data() + chunk.bytes.size());
  track.end += chunk.bytes.size();
  const std::size_t unsent = lossless_ ? track.end - track.sent : 0;
  const std::size_t to_keep = std::max(capacity_, unsent + capacity_ / 2);
  if (track.kept.size() > to_keep) track.drop(track.kept.size() - to_keep);
}

std::optional<Chunk> OutputBuffer::next(Cursor& cursor, std::size_t maximum) const {
  for (std::size_t tried = 0; tried < channels_.size(); ++tried) {
    cursor.turn = (cursor.turn + 1) % channels_.size();
    const ChannelBuffer& track = channels_[cursor.turn];
    const std::uint64_t from = std::max(cursor.offsets[cursor.turn], track.begin());
    if (from >= track.end) continue;

    std::string bytes(std::min<std::uint64_t>(maximum, track.end - from), '\0');
    const auto first = track.kept.begin() + static_cast<std::ptrdiff_t>(from - track.begin());
    std::copy(first, first + std::ssize(bytes), bytes.data());
    cursor.offsets[cursor.turn] = from + bytes.size();
    return Chunk{std::string(methods::output_channels[cursor.turn]), std::move(bytes), from};
  }
  return std::nullopt;
}

void OutputBuffer::mark_sent(const Cursor& cursor) {
  for (std::size_t channel = 0; channel < channels_.size(); ++channel) {
    ChannelBuffer& track = channels_[channel];
    track.sent = std::clamp(cursor.offsets[channel], track.sent, track.end);
  }
}

void OutputBuffer::drop_oldest(std::size_t bytes) {
  channels_[channels_[0].kept.size() >= channels_[1].kept.size() ? 0 : 1].drop(bytes);
}

void OutputBuffer::clear() {
  for (ChannelBuffer& track : channels_) std::deque<char>().swap(track.kept);
}

}  // namespace bellhop::agent::exec
