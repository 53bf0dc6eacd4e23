#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>

// Each thread keeps some of the small blocks that it frees, for its next calls. Asio's own cache
// holds two blocks and glibc's seven of a size, but many calls end together.

namespace bellhop::detail {

/// Any thread may free a block, and must give the size that it was allocated with.
void* allocate_block(std::size_t bytes);
void free_block(void* block, std::size_t bytes) noexcept;

/// An allocator for the objects that live as long as one call.
template <class T>
struct BlockAllocator {
  using value_type = T;

  BlockAllocator() = default;
  template <class Other>
  BlockAllocator(const BlockAllocator<Other>& /*other*/) noexcept {}

  T* allocate(std::size_t count) {
    if (alignof(T) > alignof(std::max_align_t)) return std::allocator<T>().allocate(count);
    return static_cast<T*>(allocate_block(count * sizeof(T)));
  }

  void deallocate(T* block, std::size_t count) noexcept {
    if (alignof(T) > alignof(std::max_align_t)) return std::allocator<T>().deallocate(block, count);
    free_block(block, count * sizeof(T));
  }

  friend bool operator==(BlockAllocator /*one*/, BlockAllocator /*other*/) { return true; }
};

}  // namespace bellhop::detail
