#pragma once

#include <bellhop/limits.hpp>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bellhop::wire {

/// Cuts a stream of bytes into frames.
///
/// Its owner sees each frame's length first, and only then chooses to `gather` or `skip` it, so a
/// length alone never costs memory. It calls that again after each `commit` until it gives true.
class FrameReader {
 public:
  /// Frames up to this size need no buffer beyond the reader's own.
  static constexpr std::size_t small_frame_bytes = (64 << 10) - limits::header_bytes;

  /// A frame of up to half this size is always in that buffer, and stays there until `space`.
  static constexpr std::size_t min_buffer_bytes = 4096;

  /// Where the next bytes go. It stays valid until `commit`, if nothing else is called meanwhile.
  /// The buffer grows no further than a frame of `max_frame` needs.
  std::span<char> space(std::size_t max_frame = limits::max_frame_bytes);
  void commit(std::size_t count);

  /// The length of the next frame, once its header has arrived.
  std::optional<std::size_t> announced();

  /// Takes the next `length` bytes for a frame, although they have no header.
  void announce(std::size_t length) { length_ = length; }

  /// Whether the announced frame is whole, and can be seen with `frame` or had with `take`.
  bool gather();
  std::string_view frame() const;
  std::string take();
  void pop();

  /// Discards the announced frame as it arrives. Gives true once it is all gone.
  bool skip();

  bool inside_frame() const { return length_ || begin_ < end_; }

 private:
  std::vector<char> buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::size_t last_read_ = 0;
  std::optional<std::size_t> length_;

  // A frame too long for the buffer is read straight into the string that its taker gets.
  std::string large_;
  std::size_t large_filled_ = 0;
  bool last_was_large_ = false;
};

}  // namespace bellhop::wire
