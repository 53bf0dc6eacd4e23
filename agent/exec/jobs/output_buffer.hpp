#pragma once

#include "exec/jobs/saved_command.hpp"

#include <bellhop/chunk.hpp>

#include <array>
#include <deque>

namespace bellhop::agent::exec {

/// Keeps the most recent bytes of a job's standard output (channel 0) and error (channel 1).
/// Readers ask for them by offset. A *lossless* buffer never drops bytes that no reader was sent,
/// so its job has to wait instead.
class OutputBuffer {
 public:
  /// A reader's place in each channel.
  struct Cursor {
    std::array<std::uint64_t, 2> offsets{};
    std::size_t turn = 1;  ///< The channel that was read last.
  };

  /// It keeps the last `capacity` bytes of each channel.
  OutputBuffer(std::size_t capacity, bool lossless) : capacity_(capacity), lossless_(lossless) {}

  /// For a job of an earlier agent. It moves the bytes out of `file`, if any were saved there.
  OutputBuffer(std::size_t capacity, const SavedCommand& saved, const Fd& file);

  /// For an update: moves the bytes to the end of `file`.
  std::vector<SavedChannel> save(const Fd& file);

  /// How much may be added now. A lossless buffer fills only half its capacity with unsent bytes.
  /// The other half keeps bytes that were sent, which a reader asks for again after a lost
  /// connection.
  std::size_t room() const;

  /// Appends output. If it is more than `room`, a lossless buffer exceeds its capacity, and any
  /// other drops its oldest bytes.
  void add(const Chunk& chunk);

  /// Up to `maximum` bytes from `cursor` on, or from the oldest that is kept. The channels take
  /// turns.
  std::optional<Chunk> next(Cursor& cursor, std::size_t maximum) const;

  /// Notes that all output before `cursor` has been sent to some reader.
  void mark_sent(const Cursor& cursor);

  /// Whether it is lossless, and holds bytes that no reader was sent.
  bool owes_output() const;

  /// Forgets the oldest `bytes` of the fuller channel.
  void drop_oldest(std::size_t bytes);
  void clear();

  bool is_lossless() const { return lossless_; }
  std::size_t size() const { return channels_[0].kept.size() + channels_[1].kept.size(); }

  /// How much was ever added to each channel.
  std::array<std::uint64_t, 2> totals() const { return {channels_[0].end, channels_[1].end}; }

 private:
  /// The bytes that are kept of one channel. Offsets count from the start of the job's output.
  struct ChannelBuffer {
    std::deque<char> kept;
    std::uint64_t end = 0;   // The offset after the last byte.
    std::uint64_t sent = 0;  // All before this offset has been sent to some reader.

    std::uint64_t begin() const { return end - kept.size(); }
    void drop(std::size_t bytes);
  };

  std::size_t max_unsent() const;

  std::size_t capacity_;
  bool lossless_;
  std::array<ChannelBuffer, 2> channels_;
};

}  // namespace bellhop::agent::exec
