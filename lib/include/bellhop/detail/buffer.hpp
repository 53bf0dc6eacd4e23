#pragma once

#include <bellhop/detail/block_cache.hpp>

#include <string>
#include <string_view>
#include <utility>

namespace bellhop::detail {

/// Bytes that grow at their end. A message is written in a dozen small pieces, and each append to a
/// `std::string` would be a call into the standard library.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::string_view bytes) { append(bytes); }
  Buffer(const Buffer& other) : Buffer(other.view()) {}
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(const Buffer&) = delete;
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() {
    if (data_ != nullptr) free_block(data_, capacity_);
  }

  std::string_view view() const { return {data_, size_}; }
  char* data() { return data_; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::size_t capacity() const { return capacity_; }

  /// Adds `count` bytes, and gives their place for the caller to fill.
  [[gnu::always_inline]] char* extend(std::size_t count) {
    if (count > capacity_ - size_) grow(count);
    return data_ + std::exchange(size_, size_ + count);
  }

  // Inlined, since the compiler then copies a known text without calling `memcpy`.
  [[gnu::always_inline]] void append(std::string_view bytes) {
    std::char_traits<char>::copy(extend(bytes.size()), bytes.data(), bytes.size());
  }

  /// Keeps only the first `size` bytes.
  void truncate(std::size_t size) { size_ = size; }
  void shrink_to_fit() { *this = Buffer(view()); }

  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

 private:
  void grow(std::size_t count);

  char* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace bellhop::detail
