#include "runtime/heap.hpp"

#include <malloc.h>

#include <memory>
#include <mutex>

namespace bellhop::agent {
namespace {

constexpr std::size_t worth_a_trim = 4 << 20;

class HeapTrimmer {
 public:
  explicit HeapTrimmer(std::size_t limit) : limit_(limit) {}

  void on_change(std::size_t used) {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) return;
    max_size_ = std::max(max_size_, used);
    freed_ += last_ - std::min(last_, used);
    last_ = used;
    // Further from the limit, what is freed and taken again is not worth the page faults.
    if ((used > limit_ / 2 ? freed_ : max_size_ - used) < worth_a_trim) return;
    trim_heap();
    max_size_ = used;
    freed_ = 0;
  }

 private:
  std::size_t limit_;
  std::mutex mutex_;
  std::size_t last_ = 0;

  // Since the last trim.
  std::size_t max_size_ = 0;
  std::size_t freed_ = 0;
};

}  // namespace

void trim_heap() { static_cast<void>(::malloc_trim(0)); }

void keep_heap_close_to(MemoryBudget& budget) {
  budget.observe([trimmer = std::make_shared<HeapTrimmer>(budget.limit())](std::size_t used) {
    trimmer->on_change(used);
  });
}

}  // namespace bellhop::agent
