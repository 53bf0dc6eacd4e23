#include "wire/send_queue.hpp"

#include "harness/frames.hpp"

namespace bellhop::test {
namespace {

struct SendQueueFixture {
  void push(wire::Type type, std::uint64_t id) {
    send_queue.push({.type = type, .id = id}, nullptr);
  }

  void push_data(std::uint64_t id, std::size_t size) {
    send_queue.push({.type = wire::Type::data, .id = id, .channel = "c", .has_body = true}, nullptr,
                    std::string(size, 'x'));
  }

  /// Writes everything, at most `step` bytes at a time, and gives each message's type and id.
  std::string write_all(std::size_t step = SIZE_MAX) {
    std::string bytes;
    while (!send_queue.empty()) {
      const std::string_view piece = send_queue.batch().front().substr(0, step);
      bytes += piece;
      send_queue.advance(piece.size());
    }
    std::string order;
    while (const auto message = take_message(bytes)) {
      order += message->at("type").as_string();
      order += std::to_string(message->at("id").as_int64()) + " ";
    }
    return order + bytes;
  }

  MemoryBudget budget{1 << 20};
  wire::SendQueue send_queue{&budget};
};

TEST_CASE_FIXTURE(SendQueueFixture, "small messages leave in one piece") {
  for (std::uint64_t id = 0; id < 100; ++id) push(wire::Type::cancel, id);
  CHECK(send_queue.batch().size() == 1);
}

TEST_CASE_FIXTURE(SendQueueFixture,
                  "small messages go first, streams take turns, and order holds") {
  for (const std::size_t step : {1U, 5U, 4096U}) {
    for (const std::uint64_t id : {1U, 1U, 2U, 2U}) push_data(id, 100);
    push(wire::Type::end, 1);
    push(wire::Type::credit, 2);
    push(wire::Type::cancel, 3);
    CHECK(write_all(step) == "credit2 cancel3 data1 data2 data1 data2 end1 ");
  }
}

TEST_CASE_FIXTURE(SendQueueFixture, "a small message waits for one batch of bulk at most") {
  for (int i = 0; i < 3; ++i) push_data(1, 256 << 10);
  send_queue.batch();
  push(wire::Type::cancel, 2);
  CHECK(write_all() == "data1 cancel2 data1 data1 ");
}

TEST_CASE_FIXTURE(SendQueueFixture, "bulk is charged to the budget until it is written") {
  push_data(1, 100'000);
  CHECK(budget.used() > 100'000);
  CHECK_FALSE(send_queue.has_room(1U));
  CHECK(send_queue.has_room(2U));
  write_all();
  CHECK(budget.used() == 0);
  CHECK(send_queue.has_room(1U));
}

TEST_CASE_FIXTURE(SendQueueFixture, "a body in a pipe ends its batch, and nothing cuts into it") {
  auto pipe = std::make_shared<int>();
  const std::weak_ptr held(pipe);
  const wire::Envelope data{.type = wire::Type::data, .id = 1U, .channel = "c", .has_body = true};
  send_queue.push_piped(data, {-1, 0x1234, std::move(pipe)});
  push_data(2, 100);

  REQUIRE(send_queue.batch().size() == 1);
  CHECK(send_queue.batch().front().ends_with("}\0\0\x12\x34"s));
  CHECK_FALSE(send_queue.advance(send_queue.batch().front().size()));
  push(wire::Type::cancel, 3);
  CHECK_FALSE(send_queue.advance(0x1200));
  CHECK(send_queue.batch().empty());
  CHECK(send_queue.batch_tail().size == 0x34);

  SUBCASE("it is written") {
    CHECK(send_queue.advance(0x34));
    CHECK(write_all() == "cancel3 data2 ");
  }
  SUBCASE("the connection ends") { send_queue.clear(); }
  CHECK(held.expired());
}

}  // namespace
}  // namespace bellhop::test
