#include "wire/credit.hpp"

#include "harness/check.hpp"
#include "wire/chunk_queue.hpp"

#include <bellhop/memory_budget.hpp>

#include <map>

namespace bellhop::test {
namespace {

TEST_CASE("credit is spent in pieces that fit a message, and saturates") {
  wire::SendCredit credit;
  credit.grant(10);
  CHECK(credit.spend(4) == 4);
  CHECK(credit.spend(100) == 6);
  CHECK(credit.spend(1) == 0);
  credit.grant(UINT64_MAX);
  credit.grant(1);
  CHECK(credit.spend(1 << 20) == 262'144);
}

TEST_CASE("a window gives credit back once half of it is consumed") {
  wire::ReceiveWindow window(100);
  window.receive(100);
  CHECK(window.consume(49) == 0);
  CHECK(window.left() == 0);
  CHECK(window.consume(11) == 60);
  CHECK(window.left() == 60);
}

TEST_CASE("a reservation holds its share until it goes") {
  MemoryBudget budget(100);
  {
    MemoryReservation first(&budget);
    CHECK(first.try_grow(60));
    CHECK_FALSE(first.try_grow(41));
    CHECK_FALSE(first.try_grow(SIZE_MAX));
    MemoryReservation second = std::move(first);
    CHECK(second.try_grow(50, 10));
    CHECK(budget.used() == 110);
    CHECK(budget.available() == 0);
  }
  CHECK(budget.used() == 0);
}

TEST_CASE("small pieces of one channel are joined, unless there is a gap") {
  wire::ChunkQueue queue;
  for (const Chunk& chunk : {Chunk{"a", "1", 0}, {"a", "2", 1}, {"a", "3", 7}, {"b", "4", 8}}) {
    CHECK(queue.push(chunk));
  }
  CHECK(queue.pop().bytes == "12");
  CHECK(queue.pop().offset == 7);
  CHECK(queue.pop().channel == "b");
  CHECK(queue.empty());
}

TEST_CASE("alternating single bytes take a bounded number of pieces, and none is lost") {
  wire::ChunkQueue queue;
  const std::string bytes = noise(5000);
  for (const char byte : bytes) {
    for (const char* channel : {"a", "b"}) REQUIRE(queue.push({channel, {byte}, {}}));
  }
  std::map<std::string, std::string> got;
  std::size_t pieces = 0;
  for (; !queue.empty(); ++pieces) {
    const Chunk chunk = queue.pop();
    got[chunk.channel] += chunk.bytes;
  }
  CHECK(pieces == 1024);
  CHECK((got["a"] == bytes && got["b"] == bytes));
}

TEST_CASE("pieces that cannot be joined are bounded too") {
  wire::ChunkQueue queue;
  for (int i = 0; i < 2048; ++i) REQUIRE(queue.push({std::to_string(i), "x", {}}));
  CHECK_FALSE(queue.push({"one more", "x", {}}));
}

}  // namespace
}  // namespace bellhop::test
