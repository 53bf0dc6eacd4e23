#include <bellhop/detail/buffer.hpp>

#include <algorithm>

namespace bellhop::detail {

void Buffer::grow(std::size_t count) {
  // The spare bytes let a message end after a large piece without doubling the buffer.
  constexpr std::size_t spare_bytes = 64;
  const std::size_t capacity = std::max(size_ + count + spare_bytes, 2 * capacity_);
  auto* data = static_cast<char*>(allocate_block(capacity));
  if (data_ != nullptr) {
    std::copy_n(data_, size_, data);
    free_block(data_, capacity_);
  }
  data_ = data;
  capacity_ = capacity;
}

}  // namespace bellhop::detail
