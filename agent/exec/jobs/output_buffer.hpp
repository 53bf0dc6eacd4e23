#pragma once

#include <bellhop/chunk.hpp>

#include <array>
#include <deque>

namespace bellhop::agent::exec {

/// Keeps the most recent bytes of a job's standard output and error. Readers ask for them by
/// offset.
class OutputBuffer {
 public:
  /// A reader's place in each channel.
  struct Cursor {
    std::array<std::uint64_t, 2> offsets{};
    std::size_t turn = 1;
  };

  /// It keeps the last `capacity` bytes of each channel.
  OutputBuffer(std::size_t capacity, bool lossless) : capacity_(capacity), lossless_(lossless) {}

  /// A buffer that knows how much output there was, but holds none of it.
  explicit OutputBuffer(const std::array<std::uint64_t, 2>& totals)
      : capacity_(0), lossless_(false) {
    channels_[0].end = totals[0];
    channels_[1].end = totals[1];
  }

  /// How much may be added now. A lossless one holds at most half its capacity unsent, so that the
  /// other half still has what was sent to a reader that turns out to be gone.
  std::size_t room() const;

  /// Appends output. A lossless buffer grows if the bytes do not fit.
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
  struct ChannelBuffer {
    std::deque<char> kept;
    std::uint64_t end = 0;
    std::uint64_t sent = 0;

    std::uint64_t begin() const { return end - kept.size(); }
    void drop(std::size_t bytes);
  };

  std::size_t max_unsent() const;

  std::size_t capacity_;
  bool lossless_;
  std::array<ChannelBuffer, 2> channels_;
};

}  // namespace bellhop::agent::exec
