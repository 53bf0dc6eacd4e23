#include <bellhop/detail/block_cache.hpp>

#include <array>
#include <new>
#include <utility>

namespace bellhop::detail {
namespace {

constexpr std::size_t size_step = 64;
constexpr std::size_t max_blocks_of_a_size = 96;

// AddressSanitizer has to see each block freed, or it could not find a use after that.
#if defined(__SANITIZE_ADDRESS__) || defined(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
constexpr std::size_t max_block_bytes = 0;
#else
constexpr std::size_t max_block_bytes = 768;
#endif

struct FreeBlock {
  FreeBlock* next;
};

struct FreeList {
  FreeBlock* first = nullptr;
  std::size_t size = 0;
};

/// It has no destructor, since the destructor of a static object may still free a block.
struct Cache {
  std::array<FreeList, max_block_bytes / size_step + 1> lists;
  std::size_t capacity = 0;  // Of each list. It is zero unless the thread has a `CacheOwner`.
  bool has_had_owner = false;
};

constinit thread_local Cache cache;  // NOLINT(*-global-variables)

/// Empties the cache when its thread ends.
struct CacheOwner {
  CacheOwner() noexcept {
    cache.capacity = max_blocks_of_a_size;
    cache.has_had_owner = true;
  }
  CacheOwner(const CacheOwner&) = delete;
  CacheOwner& operator=(const CacheOwner&) = delete;

  ~CacheOwner() {
    cache.capacity = 0;
    for (FreeList& list : cache.lists) {
      while (list.first != nullptr) ::operator delete(std::exchange(list.first, list.first->next));
      list.size = 0;
    }
  }
};

std::size_t steps_for(std::size_t bytes) { return (bytes + size_step - 1) / size_step; }

}  // namespace

void* allocate_block(std::size_t bytes) {
  if (bytes > max_block_bytes) return ::operator new(bytes);
  if (FreeList& list = cache.lists[steps_for(bytes)]; list.first != nullptr) {
    --list.size;
    return std::exchange(list.first, list.first->next);
  }
  if (!cache.has_had_owner) thread_local const CacheOwner owner;
  return ::operator new(steps_for(bytes) * size_step);
}

void free_block(void* block, std::size_t bytes) noexcept {
  if (bytes == 0 || bytes > max_block_bytes ||
      cache.lists[steps_for(bytes)].size >= cache.capacity) {
    ::operator delete(block);
    return;
  }
  FreeList& list = cache.lists[steps_for(bytes)];
  list.first = new (block) FreeBlock{list.first};
  ++list.size;
}

}  // namespace bellhop::detail
