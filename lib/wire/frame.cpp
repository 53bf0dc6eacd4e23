#include "wire/frame.hpp"

#include "support/blank_string.hpp"

#include <boost/endian/conversion.hpp>

#include <algorithm>
#include <cstring>
#include <utility>

namespace bellhop::wire {

std::span<char> FrameReader::space(std::size_t max_frame) {
  if (large_filled_ < large_.size()) return std::span(large_).subspan(large_filled_);

  // The buffer follows the traffic, so a busy connection reads in bulk and a quiet one stays small.
  std::size_t size = std::max(buffer_.size(), min_buffer_bytes);
  // Another large frame is likely to follow one, and whatever of it lands here is copied twice.
  const bool expects_large = std::exchange(last_was_large_, false) && begin_ == end_;
  if (end_ == buffer_.size() && end_ > 0 && !expects_large) {
    const std::size_t maximum = std::min(max_frame, small_frame_bytes) + limits::header_bytes;
    size = std::max(size, std::min(2 * size, maximum));
  } else if (expects_large || (begin_ == end_ && last_read_ < size / 64)) {
    size = min_buffer_bytes;
  }

  if (begin_ > 0) std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
  end_ -= std::exchange(begin_, 0);
  if (size != buffer_.size()) {
    buffer_.resize(size);
    buffer_.shrink_to_fit();
  }
  return std::span(buffer_).subspan(end_);
}

void FrameReader::commit(std::size_t count) {
  last_read_ = count;
  (large_filled_ < large_.size() ? large_filled_ : end_) += count;
}

std::optional<std::size_t> FrameReader::announced() {
  if (!length_ && end_ - begin_ >= limits::header_bytes) {
    length_ = boost::endian::load_big_u32(reinterpret_cast<const unsigned char*>(&buffer_[begin_]));
    begin_ += limits::header_bytes;
  }
  return length_;
}

bool FrameReader::gather() {
  if (!large_.empty()) return large_filled_ == large_.size();
  const std::size_t length = length_.value_or(0);
  if (end_ - begin_ >= length) return true;
  if (length > buffer_.size() / 2) {
    large_ = blank_string(length);
    last_was_large_ = length > small_frame_bytes;
    large_filled_ = end_ - begin_;
    std::memcpy(large_.data(), buffer_.data() + begin_, large_filled_);
    begin_ = end_;
  }
  return false;
}

std::string_view FrameReader::frame() const {
  if (!large_.empty()) return large_;
  return {buffer_.data() + begin_, length_.value_or(0)};
}

std::string FrameReader::take() {
  if (large_.empty()) {
    std::string bytes(frame());
    pop();
    return bytes;
  }
  length_.reset();
  large_filled_ = 0;
  return std::exchange(large_, {});
}

void FrameReader::pop() {
  if (!large_.empty()) {
    take();
    return;
  }
  begin_ += length_.value_or(0);
  length_.reset();
}

bool FrameReader::skip() {
  const std::size_t left = length_.value_or(0);
  const std::size_t count = std::min(left, end_ - begin_);
  begin_ += count;
  length_ = left - count;
  if (count == left) length_.reset();
  return !length_;
}

}  // namespace bellhop::wire
