#include "harness/check.hpp"
#include "support/deadline_queue.hpp"

#include <bellhop/detail/buffer.hpp>

#include <algorithm>
#include <array>
#include <random>
#include <thread>

namespace bellhop::test {
namespace {

struct Waiter {
  Time deadline = never;
  DeadlineQueue<Waiter>::Entry entry;
};

TEST_CASE("the earliest deadline is next, in whatever order they are set and removed") {
  std::mt19937 random(1);  // NOLINT(cert-msc*,*-random-generator-seed)
  DeadlineQueue<Waiter> queue;
  std::array<Waiter, 8> waiters;
  for (int step = 0; step < 2000; ++step) {
    Waiter& waiter = waiters[random() % waiters.size()];
    if (random() % 3 == 0) {
      waiter.deadline = never;
      queue.remove(waiter.entry);
    } else {
      waiter.deadline = Time(Duration(step + static_cast<int>(random() % 10)));
      queue.set(waiter.entry, waiter.deadline, waiter);
    }
    const Time earliest = std::ranges::min_element(waiters, {}, &Waiter::deadline)->deadline;
    REQUIRE(queue.next() == earliest);
    REQUIRE(queue.overdue(earliest - Duration(1)) == nullptr);
    if (earliest != never) REQUIRE(queue.overdue(earliest)->deadline == earliest);
  }
}

TEST_CASE("a buffer keeps its bytes as it grows, shrinks and is copied") {
  detail::Buffer buffer;
  std::string expected;
  for (std::size_t size = 0; size < 200; ++size) {
    const std::string piece(size, static_cast<char>('a' + size % 26));
    buffer.append(piece);
    expected += piece;
  }
  const detail::Buffer copy = buffer;
  buffer.truncate(100);
  buffer.shrink_to_fit();
  CHECK(buffer.view() == expected.substr(0, 100));
  CHECK(buffer.capacity() < 200);
  CHECK(copy.view() == expected);
}

TEST_CASE("buffers that one thread fills can be freed by another, also as that thread ends") {
  std::vector<detail::Buffer> buffers;
  const auto refill = [&] {
    buffers.clear();
    for (std::size_t size = 0; size < 1000; ++size) buffers.emplace_back(std::string(size, 'x'));
  };
  refill();
  std::jthread([&] {
    thread_local detail::Buffer outlives_the_cache;
    outlives_the_cache.append("x");
    refill();
  }).join();
  for (std::size_t size = 0; size < 1000; ++size) {
    REQUIRE(buffers[size].view() == std::string(size, 'x'));
  }
}

}  // namespace
}  // namespace bellhop::test
