#include "rpc/served.hpp"
#include "rpc/simulated.hpp"

namespace bellhop::test {
namespace {

json::value come_back(const json::value& id) {
  json::value answer = refusal(id, "busy", "no room");
  answer.at("error").as_object()["retry"] = true;
  return answer;
}

struct RefusedClient : SimulatedClient {
  explicit RefusedClient(const ConnectOptions& options = ConnectOptions())
      : SimulatedClient(options) {
    greet();
  }

  /// Refuses every request for this long, and gives their number.
  int refuse_all_for(Duration time) {
    int count = 0;
    for (const Time end = link.now() + time; link.now() < end; link.pass(1ms)) {
      for (json::value next = link.receive(); !next.is_null(); next = link.receive()) {
        const bool is_ping = next.at("method") == "ping";
        link.send(is_ping ? response(next.at("id")) : come_back(next.at("id")));
        count += is_ping ? 0 : 1;
      }
    }
    return count;
  }
};

TEST_CASE_FIXTURE(RefusedClient,
                  "a refused call is sent again whole, with what is left of its deadline") {
  const std::string body(100'000, 'b');
  const Caller& caller =
      start(rpc::RequestKind::unary, "m", CallOptions().deadline(5s).body(body), params("a", 1));
  CHECK(link.receive().at("deadline_ms") == 5000);
  link.pass(1s);
  link.send(come_back(1));
  link.pass(2ms);
  CHECK(link.receive() ==
        request(2, "m", params("deadline_ms", 3998, "params", params("a", 1), "body", body)));
  link.send(response(2, params("done", true)));
  CHECK(caller.reply.result == params("done", true));
}

TEST_CASE_FIXTURE(RefusedClient,
                  "the wait of an exec takes none of its command's time, and has an end") {
  auto options = CallOptions().deadline(5s);
  options.deadline_restarts();
  const Caller& caller = call(options);
  refuse_all_for(4s);
  link.pass(100ms);
  const json::value again = link.receive();
  CHECK(again.at("deadline_ms") == 5000);
  link.send(come_back(again.at("id")));
  refuse_all_for(1s);
  CHECK(caller.code() == "busy");
}

TEST_CASE("a client keeps only so many bytes of requests to send again") {
  RefusedClient client(ConnectOptions().max_unsent_bytes(100'000));
  for (int count = 0; count < 5; ++count) {
    client.call(CallOptions().body(std::string(90'000, 'b')));
    client.link.drain();
  }
  client.link.send(come_back(4));
  client.link.send(come_back(5));
  CHECK(std::prev(client.callers.end(), 2)->completions == 0);
  CHECK(client.callers.back().code() == "busy");
}

TEST_CASE_FIXTURE(RefusedClient, "each call that ends lets the oldest that waits go") {
  for (int number = 1; number <= 4; ++number)
    start(rpc::RequestKind::unary, "m", {}, params("number", number));
  link.drain();
  for (const int id : {4, 2, 3}) link.send(come_back(id));
  int id = 1;
  for (const int number : {2, 3, 4}) {
    CHECK(link.receive() == nullptr);
    link.send(response(id));
    const json::value next = link.receive();
    CHECK(next.at("params") == params("number", number));
    id = next.at("id").to_number<int>();
  }
}

TEST_CASE("waiting calls do not flood a busy server, and end with its refusal") {
  RefusedClient client(ConnectOptions().timeout(3s));
  for (int count = 0; count < 100; ++count) client.call(CallOptions().deadline(2s));
  const auto& stream = client.start(rpc::RequestKind::stream, "m");
  CHECK(client.refuse_all_for(1999ms) < 101 + 30);
  CHECK(client.callers.front().completions == 0);
  client.refuse_all_for(1ms);
  CHECK(client.callers.front().failure.value().message() == "no room");
  CHECK(stream.completions == 0);
  client.refuse_all_for(1s);
  CHECK(stream.code() == "busy");
}

TEST_CASE_FIXTURE(RefusedClient, "a waiting call that is given up was never started") {
  const Caller& caller = call();
  link.drain();
  link.send(come_back(1));
  SUBCASE("it is cancelled") {
    loop.inside([&] { session.abandon(*caller.call, Error(Errc::cancelled, "stop")); });
    link.pass(1s);
    CHECK(link.receive() == nullptr);
  }
  SUBCASE("the connection is lost") { link.cut(); }
  CHECK(caller.failure.value().delivery() == Delivery::not_sent);
}

TEST_CASE_FIXTURE(RefusedClient, "a call that may have begun is never sent again") {
  const Caller& unary = call();
  link.drain();
  const Caller& stream = open(10);
  link.send(refusal(1, "busy"));
  link.send(come_back(2));
  link.pass(1s);
  CHECK(unary.code() == "busy");
  CHECK(read(stream).failure().name() == "busy");
  CHECK(link.receive() == nullptr);
}

TEST_CASE("a server asks for a retry only where the call is safe to repeat, and could then fit") {
  const auto reserve = [](const json::object& given, Call& call) {
    call.reserve(given.at("bytes").to_number<std::size_t>());
  };
  SimulatedServer server(ServerOptions().memory_budget_mib(1), [&](Registry& registry) {
    registry.add("x.plain", reserve);
    registry.add("x.safe", reserve, Traits().retry_when_busy());
  });
  MemoryReservation taken(server.context->budget.get());
  taken.set(600'000);
  const auto asks_for_retry = [&](const char* method, std::size_t bytes) {
    const json::value answer =
        server.ask(request(1, method, params("params", params("bytes", bytes))));
    CHECK(code_of(answer) == "busy");
    return answer.at("error").as_object().contains("retry");
  };
  CHECK(asks_for_retry("x.safe", 600'000));
  CHECK_FALSE(asks_for_retry("x.safe", 2 << 20));
  CHECK_FALSE(asks_for_retry("x.plain", 600'000));
}

TEST_CASE("calls wait for a place among a server's calls, and among its clients") {
  Served served(ServerOptions().max_calls(1).max_clients(1));
  auto held = served.hold("first");
  const Client second(served.loop.executor(), served.path, ConnectOptions().timeout(200ms));
  auto same_connection = served.loop.start(served.client.call("x.echo", params("text", "a")));
  auto other_connection =
      served.loop.start(second.call("x.echo", params("text", "b"), CallOptions().deadline(1min)));
  CHECK(served.loop.failure(second.call("ping", CallOptions().deadline(300ms))).delivery() ==
        Delivery::not_sent);

  served.methods.release("first");
  CHECK(same_connection.get() == params("text", "a"));
  served.client.close();
  CHECK(other_connection.get() == params("text", "b"));
  CHECK(served.methods.echoed == std::vector<std::string>{"a", "b"});
}

}  // namespace
}  // namespace bellhop::test
