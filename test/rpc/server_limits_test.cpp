#include "rpc/simulated.hpp"

namespace bellhop::test {
namespace {

void check_hangs_up_after(SimulatedServer& server, Duration time) {
  server.link.pass(time - 1ms);
  CHECK_FALSE(server.link.closed());
  server.link.pass(1ms);
  CHECK(server.link.closed());
}

TEST_CASE_FIXTURE(SimulatedServer,
                  "a broken rule gets its error, after what was due, and a hang-up") {
  hold(1, "bystander");
  std::string bytes;
  std::string code = "malformed";
  SUBCASE("not JSON") { bytes = frame("{"); }
  SUBCASE("an empty frame") { bytes = frame(""); }
  SUBCASE("an id in flight") { bytes = to_wire(request(1, "ping")); }
  SUBCASE("a long frame") { std::tie(bytes, code) = std::pair("\0\x40\0\1"s, "frame_too_large"); }
  SUBCASE("another version") {
    bytes = frame(R"({"v":2})");
    code = "unsupported_version";
  }
  SUBCASE("an unknown method") {
    bytes = to_wire(request(3, "x.none"));
    code = "unknown_method";
  }
  link.feed(to_wire(request(2, "ping")) + bytes + to_wire(request(4, "ping")));
  CHECK(link.receive() == response(2, params("ready", true)));
  CHECK(code_of(link.receive()) == code);
  CHECK(link.receive() == nullptr);
  CHECK(link.closed());
  CHECK(methods.cancelled.contains("bystander"));
}

TEST_CASE("past the limit on calls, a new one is not started but a ping is answered") {
  SimulatedServer server(ServerOptions().max_calls(1));
  server.hold(1, "first");
  server.hold(2, "second");
  CHECK(code_of(server.link.receive()) == "busy");
  CHECK(server.methods.held == std::set{"first"s});
  CHECK(server.answers_ping());
  server.release("first");
  server.hold(2, "second");
  CHECK(server.methods.held.contains("second"));
}

TEST_CASE("a body that the budget has no room for is read off") {
  SimulatedServer server(ServerOptions().memory_budget_mib(1));
  const json::value answer = server.ask(request(1, "x.mirror", {{"body", noise(2 << 20)}}));
  CHECK(code_of(answer) == "busy");
  CHECK(server.answers_ping());
}

TEST_CASE_FIXTURE(SimulatedServer, "a peer that leaves responses unread is not read either") {
  constexpr int count = 10'000;
  std::string requests;
  for (int id = 0; id < count; ++id) requests += to_wire(request(id, "ping"));
  link.feed(requests);
  CHECK(link.unread() > 0);
  CHECK(session.send_queue().small_backlog() < 256 << 10);

  int answers = 0;
  while (!link.receive().is_null()) ++answers;
  CHECK(answers == count);
}

TEST_CASE_FIXTURE(SimulatedServer, "a dead peer is given up") {
  SUBCASE("with nothing in flight") {
    link.pass(4min);
    CHECK(answers_ping());
    check_hangs_up_after(*this, 5min);
  }
  SUBCASE("inside a frame") {
    link.feed(to_wire(request(1, "ping")).substr(0, 9));
    check_hangs_up_after(*this, 30s);
  }
  SUBCASE("that takes no byte") {
    link.send(request(1, "ping"));
    link.pass(29s);
    link.drain(1);
    check_hangs_up_after(*this, 30s);
  }
  SUBCASE("that breaks its promise, even with a call in flight") {
    ask(request(1, "hello", R"({"params":{"keepalive_ms":1000}})"_json));
    hold(2, "orphan");
    check_hangs_up_after(*this, 1s);
    CHECK(methods.cancelled.contains("orphan"));
  }
}

TEST_CASE("a peer that is not authenticated gets little") {
  SimulatedServer server(ServerOptions(), {}, PrivateKey::generate().public_key());
  CHECK(server.answers_ping());
  SUBCASE("no method") { CHECK(code_of(server.ask(request(1, "x.echo"))) == "unauthenticated"); }
  SUBCASE("no hint of which methods exist") {
    CHECK(code_of(server.ask(request(1, "x.none"))) == "unauthenticated");
  }
  SUBCASE("no long frame") {
    server.link.feed(frame(std::string(4097, ' ')));
    CHECK(code_of(server.link.receive()) == "frame_too_large");
  }
  SUBCASE("ten seconds") { check_hangs_up_after(server, 10s); }
  CHECK(server.link.closed());
}

}  // namespace
}  // namespace bellhop::test
