#include "rpc/simulated.hpp"

namespace bellhop::test {
namespace {

struct Zeros {
  Bytes bytes = std::string(3000, '\0');
};
BOOST_DESCRIBE_STRUCT(Zeros, (), (bytes))

void add_wordy_methods(Registry& registry) {
  registry.add("x.zeros", [] { return Zeros(); });
  registry.add("x.lines", [] { return Zeros{"1\n2\n\x1b[0m"}; });
  registry.add("x.complain", [] { throw Error(Errc::io, std::string(8000, 'e')); });
}

/// A server whose budget the test can take away.
struct Squeezed : SimulatedServer {
  Squeezed() : SimulatedServer(ServerOptions().memory_budget_mib(8), add_wordy_methods) {}

  MemoryBudget& budget() { return *context->budget; }
  void leave(std::size_t bytes) { hog.set(hog.bytes() + budget().available() - bytes); }
  std::size_t overdraft() { return budget().used() - std::min(budget().used(), budget().limit()); }

  void open_floods(int count) {
    for (int id = 0; id < count; ++id) link.send(request(id, "x.flood", {{"window", 1 << 30}}));
  }

  MemoryReservation hog{&budget()};
};

TEST_CASE_FIXTURE(Squeezed, "streams that nobody reads stay within the budget, however many") {
  open_floods(200);
  CHECK(budget().is_scarce());
  CHECK(overdraft() < 64 << 10);
  for (int id = 0; id < 200; ++id) link.send(params("type", "cancel", "id", id));
}

TEST_CASE_FIXTURE(Squeezed, "while memory is scarce, streams take turns") {
  leave(100 << 10);
  open_floods(10);
  std::string bytes = link.drain(100 << 14);
  std::map<std::int64_t, int> pieces;
  while (const auto message = take_message(bytes)) {
    if (message->at("type") == "data") ++pieces[message->at("id").as_int64()];
  }
  for (int id = 0; id < 10; ++id) {
    CHECK(pieces[id] >= 9);
    link.send(params("type", "cancel", "id", id));
  }
}

TEST_CASE_FIXTURE(Squeezed, "with no memory left, a peer that does not read costs little") {
  leave(0);
  std::string pings;
  for (int id = 0; id < 1000; ++id) pings += to_wire(request(id, "ping"));
  link.feed(pings);
  CHECK(session.send_queue().small_backlog() < 9 << 10);

  int answers = 0;
  while (link.receive() == response(answers, params("ready", true))) ++answers;
  CHECK(answers == 1000);
}

TEST_CASE_FIXTURE(Squeezed, "short of memory, results and errors are spelled briefly") {
  const auto zeros = [&] { return ask(request(1, "x.zeros")).at("result").at("bytes"); };
  const auto complaint = [&] { return ask(request(1, "x.complain")).at("error").at("message"); };
  CHECK(zeros().is_string());
  CHECK(complaint().as_string().size() == 8000);
  leave(100 << 10);
  CHECK(zeros().is_string());
  leave(8 << 10);
  CHECK(zeros().at("base64").as_string().size() == 4000);
  CHECK(ask(request(1, "x.lines")).at("result").at("bytes").is_string());
  CHECK(complaint().as_string().size() < 300);
}

TEST_CASE("a part of a budget takes from the whole, or takes nothing") {
  MemoryBudget whole(100);
  MemoryBudget part(50, &whole);
  MemoryReservation of_whole(&whole);
  MemoryReservation of_part(&part);
  CHECK_FALSE(of_part.try_grow(51));
  CHECK(of_part.try_grow(30));
  CHECK(of_whole.try_grow(60));
  CHECK_FALSE(of_part.try_grow(11));
  CHECK(part.used() == 30);
  of_part.set(5);
  CHECK(whole.used() == 65);
}

}  // namespace
}  // namespace bellhop::test
