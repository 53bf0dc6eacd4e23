#include <bellhop/detail/line_buffer.hpp>

#include <utility>

namespace bellhop::detail {

void LineBuffer::add(std::string_view bytes) {
  searched_ -= taken_;
  bytes_.erase(0, std::exchange(taken_, 0));
  bytes_ += bytes;
}

std::optional<std::string_view> LineBuffer::next() {
  const std::size_t end = bytes_.find('\n', searched_);
  searched_ = end == std::string::npos ? bytes_.size() : end + 1;
  if (end == std::string::npos) return std::nullopt;
  const std::size_t start = std::exchange(taken_, searched_);
  return std::string_view(bytes_).substr(start, end - start);
}

}  // namespace bellhop::detail
