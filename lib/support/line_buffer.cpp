#include <bellhop/detail/line_buffer.hpp>

#include <algorithm>
#include <utility>

namespace bellhop::detail {

void LineBuffer::add(std::string_view bytes) {
  searched_ -= taken_;
  bytes_.erase(0, std::exchange(taken_, 0));
  bytes_ += bytes;
}

std::optional<std::string_view> LineBuffer::next(std::size_t max_bytes) {
  searched_ = std::min(bytes_.find('\n', searched_), bytes_.size());
  if (searched_ == bytes_.size() || searched_ - taken_ > max_bytes) return std::nullopt;
  const std::string_view line = take(searched_ - taken_);
  take(1);
  return line;
}

std::string_view LineBuffer::take(std::size_t max_bytes) {
  const std::string_view text = std::string_view(bytes_).substr(taken_, max_bytes);
  taken_ += text.size();
  searched_ = std::max(searched_, taken_);
  return text;
}

}  // namespace bellhop::detail
