#include "rpc/simulated.hpp"

#include <numeric>

namespace bellhop::test {
namespace {

using Kind = rpc::RequestKind;

struct GreetedClient : SimulatedClient {
  explicit GreetedClient(const ConnectOptions& options = ConnectOptions())
      : SimulatedClient(options) {
    greet();
  }
};

TEST_CASE_FIXTURE(SimulatedClient, "a client opens with hello, and promises a keepalive") {
  CHECK(link.receive() == request(0, "hello", R"({"params":{"keepalive_ms":30000}})"_json));
  CHECK_FALSE(session.is_ready());
}

TEST_CASE("replies find their calls in any order") {
  std::array<int, 4> order{};
  std::iota(order.begin(), order.end(), 1);
  do {
    GreetedClient client;
    for (std::size_t i = 0; i < order.size(); ++i) client.call();
    for (const int id : order) client.link.send(response(id, params("for", id)));
    int id = 0;
    for (const auto& caller : client.callers) CHECK(caller.reply.result == params("for", ++id));
  } while (std::ranges::next_permutation(order).found);
}

TEST_CASE_FIXTURE(GreetedClient, "a call that times out tells the server, and harms no other") {
  const Caller& brief = call(CallOptions().deadline(100ms));
  const Caller& patient = call(CallOptions().deadline(5s));
  CHECK(link.receive().at("deadline_ms") == 100);
  CHECK(link.receive().at("deadline_ms") == 5000);

  link.pass(99ms);
  CHECK(brief.completions == 0);
  link.pass(1ms);
  CHECK(brief.code() == "timeout");
  CHECK(brief.failure.value().delivery() == Delivery::unknown);
  CHECK(link.receive() == R"({"type":"cancel","id":1})"_json);

  link.send(response(1, params("too", "late")));
  link.send(response(2, params("in", "time")));
  CHECK(brief.completions == 1);
  CHECK(patient.reply.result == params("in", "time"));
}

TEST_CASE_FIXTURE(GreetedClient, "what would cost the connection fails here, unsent") {
  const auto code = [&](const Caller& caller) {
    CHECK(caller.failure.value().delivery() == Delivery::not_sent);
    return caller.code();
  };
  const std::string huge((4 << 20) + 1, 'x');
  CHECK(code(start(Kind::unary, "x.none")) == "unknown_method");
  CHECK(code(call(CallOptions().body(huge))) == "too_large");
  CHECK(code(start(Kind::unary, "m", {}, params("a", huge))) == "too_large");
  CHECK(code(start(Kind::unary, "m", {}, params("a", "\xff"))) == "invalid_params");
  CHECK(code(start(Kind::unary, "m", {}, json::array())) == "invalid_params");
  CHECK(link.receive() == nullptr);
  CHECK(session.is_ready());
}

TEST_CASE("a client bounds its own calls and its unsent bytes") {
  GreetedClient client(ConnectOptions().max_calls(2).max_unsent_bytes(10'000));
  client.call(CallOptions().body(noise(10'000)));
  CHECK(client.call().code() == "busy");
  client.link.drain();
  CHECK(client.call().completions == 0);
  CHECK(client.call().code() == "busy");
}

TEST_CASE_FIXTURE(GreetedClient, "a quiet connection is pinged, and a silent one given up") {
  const Caller& endless = call(CallOptions().deadline(0ms));
  link.drain();
  for (int i = 0; i < 10; ++i) {
    link.pass(10s);
    const json::value ping = link.receive();
    REQUIRE(ping.at("method") == "ping");
    link.send(response(ping.at("id")));
  }
  link.pass(10s);
  link.drain();
  link.pass(20s - 1ms);
  CHECK(endless.completions == 0);
  link.pass(1ms);
  CHECK(endless.code() == "disconnected");
  CHECK(endless.failure.value().message() == Contains("silent"));
  CHECK(endless.failure.value().delivery() == Delivery::unknown);
}

TEST_CASE_FIXTURE(GreetedClient,
                  "a server's last word reaches its culprit, and the rest hear why") {
  const Caller& culprit = call();
  const Caller& bystander = call();
  link.send(refusal(1, "malformed", "a bad field"));
  CHECK(culprit.code() == "malformed");
  CHECK(bystander.code() == "disconnected");
  CHECK(bystander.failure.value().message() == Contains("a bad field"));
}

TEST_CASE_FIXTURE(GreetedClient, "a server that breaks the protocol fails every call") {
  const Caller& stream = open(10);
  const Caller& unary = call();
  auto reading = read(stream);
  SUBCASE("not JSON") { link.feed(frame("}")); }
  SUBCASE("a long frame") { link.feed("\xff\xff\xff\xff"); }
  SUBCASE("an unknown id") { link.send(response(99)); }
  SUBCASE("an id that was answered") {
    call();
    link.feed(to_wire(response(3)) + to_wire(response(3)));
  }
  SUBCASE("an id of another type") { link.send(response("2")); }
  SUBCASE("a request") { link.send(request(5, "ping")); }
  SUBCASE("data beyond its credit") { link.send(data(1, "out", "eleven bytes")); }
  SUBCASE("data for a unary call") { link.send(data(2, "out", "x")); }
  SUBCASE("a second start") { link.send(R"({"type":"stream_start","id":1,"result":{}})"_json); }
  CHECK(unary.code() == "bad_reply");
  CHECK(reading.failure().name() == "bad_reply");
  CHECK(link.closed());
}

TEST_CASE_FIXTURE(GreetedClient, "a flood of progress is thinned, and unknown events are ignored") {
  int heard = 0;
  const Caller& caller = call(CallOptions().progress([&](const json::object&) { ++heard; }));
  std::string events = to_wire(R"({"type":"event","method":"later","params":{}})"_json);
  for (int i = 0; i < 1000; ++i) {
    events += to_wire(R"({"type":"event","id":1,"method":"progress","params":{}})"_json);
  }
  link.feed(events + to_wire(response(1)));
  CHECK(heard == 16);
  CHECK(caller.reply.result == json::object());
}

TEST_CASE_FIXTURE(GreetedClient, "what nobody asked for is read slowly, and delays no deadline") {
  const Caller& stream = open(1 << 20);
  const Caller& hasty = call(CallOptions().deadline(50ms));
  const Caller& patient = call();
  const json::value padding(std::string(50'000, ' '));
  json::object noise;
  SUBCASE("events") { noise = params("type", "event", "method", "later"); }
  SUBCASE("credit") { noise = params("type", "credit", "id", 1, "bytes", 1); }
  SUBCASE("data for no call") { noise = data(99, "out", "x").as_object(); }
  SUBCASE("padding around data") { noise = data(1, "out", "x").as_object(); }
  noise["padding"] = padding;
  for (int count = 0; count < 20; ++count) link.send(noise);
  link.send(response(3));

  link.pass(50ms);
  CHECK(hasty.code() == "timeout");
  CHECK(link.unread() > 300'000);
  link.pass(200ms);
  CHECK(patient.reply.result == json::object());
  CHECK_FALSE(stream.call->is_over());
}

TEST_CASE_FIXTURE(GreetedClient, "one-byte chunks are read at full speed, and kept as one") {
  const Caller& stream = open(1 << 20);
  const std::string chunk = to_wire(data(1, "out", "x"));
  std::string chunks;
  for (int count = 0; count < 10'000; ++count) chunks += chunk;
  link.feed(chunks);
  CHECK(read(stream).get().value().bytes == std::string(10'000, 'x'));
}

TEST_CASE_FIXTURE(GreetedClient, "a byte a second keeps no call past its deadline") {
  const Caller& caller = call(CallOptions().deadline(5s));
  for (const char byte : to_wire(response(1)).substr(0, 5)) {
    CHECK(caller.completions == 0);
    link.feed({&byte, 1});
    link.pass(1s);
  }
  CHECK(caller.code() == "timeout");
}

TEST_CASE_FIXTURE(GreetedClient, "a stream without end stops at its deadline") {
  const Caller& stream =
      start(rpc::RequestKind::stream, "m", CallOptions().window(10).deadline(1s));
  link.send(params("type", "stream_start", "id", 1, "result", json::object()));
  for (int count = 0; count < 10; ++count) {
    link.send(data(1, "out", "again"));
    CHECK(read(stream).get());
    link.pass(100ms);
  }
  CHECK(read(stream).failure().name() == "timeout");
}

TEST_CASE_FIXTURE(GreetedClient, "a result that would swell past all reason fails only its call") {
  const Caller& caller = call();
  std::string zeros;
  for (int count = 0; count < 400'000; ++count) zeros += "0,";
  link.feed(frame(R"({"v":1,"type":"response","id":1,"ok":true,"result":{"a":[)" + zeros + "0]}}"));
  CHECK(caller.code() == "too_large");
  CHECK(session.is_ready());
}

TEST_CASE_FIXTURE(GreetedClient, "output earns credit once the reader comes back for more") {
  const Caller& stream = open(4);
  link.send(data(1, "out", "abcd"));
  CHECK(read(stream).get().value().bytes == "abcd");
  CHECK(link.receive() == nullptr);
  auto next = read(stream);
  CHECK(link.receive() == R"({"type":"credit","id":1,"bytes":4})"_json);
  link.send(response(1));
  CHECK_FALSE(next.get());
}

TEST_CASE_FIXTURE(GreetedClient, "output that arrived is read before the failure behind it") {
  const Caller& stream = open(100);
  link.send(data(1, "out", "last words"));
  link.cut();
  CHECK(read(stream).get().value().bytes == "last words");
  CHECK(read(stream).failure().name() == "disconnected");
}

TEST_CASE_FIXTURE(GreetedClient, "a write waits for credit, and the end waits for the write") {
  const Caller& stream = open(100, 2);
  auto writing = write(stream, "in", "abc");
  stream.call->flow()->end();
  CHECK(link.receive() == data(1, "in", "ab"));
  CHECK(link.receive() == nullptr);
  CHECK_FALSE(writing.done());

  link.send(R"({"type":"credit","id":1,"bytes":9})"_json);
  CHECK(link.receive() == data(1, "in", "c"));
  CHECK(link.receive() == R"({"type":"end","id":1})"_json);
  CHECK(writing.done());
  CHECK(write(stream, "in", "more").failure().name() == "closed");
}

TEST_CASE_FIXTURE(GreetedClient, "a stream that takes no input refuses a write") {
  CHECK(write(open(100), "in", "x").failure().message() == Contains("takes no input"));
}

TEST_CASE_FIXTURE(GreetedClient, "a call with no deadline leaves it to the server, up to a point") {
  const Caller& caller = call();
  CHECK(link.receive() == request(1, "m", R"({"params":{}})"_json));
  link.pass(29s);
  link.send(response(link.receive().at("id")));
  CHECK(caller.completions == 0);
  link.pass(1s);
  CHECK(caller.code() == "timeout");
}

TEST_CASE("a server that answers no cancel cannot keep a client busy for ever") {
  GreetedClient client(ConnectOptions().max_calls(2));
  client.call(CallOptions().deadline(1ms));
  client.call(CallOptions().deadline(1ms));
  client.link.pass(10s);
  CHECK(client.call().code() == "busy");
  CHECK_FALSE(client.link.closed());
  client.link.pass(1ms);
  CHECK(client.call().code() == "busy");
  CHECK(client.link.closed());
}

TEST_CASE("a server that talks but never reads is given up") {
  GreetedClient client(ConnectOptions().max_unsent_bytes(1000));
  client.open(1).call->flow()->discard_input();
  std::string flood;
  for (int i = 0; i < 10'000; ++i) flood += to_wire(data(1, "out", "x"));
  client.link.feed(flood);
  CHECK(client.end.value().message() == Contains("does not read"));
}

TEST_CASE_FIXTURE(GreetedClient, "too many pieces that cannot be joined fail only their stream") {
  const Caller& stream = open(1 << 20);
  const Caller& bystander = call();
  link.drain();
  for (int channel = 0; channel < 2049; ++channel) link.send(data(1, std::to_string(channel), "x"));
  CHECK(link.receive() == R"({"type":"cancel","id":1})"_json);
  for (int channel = 0; channel < 2048; ++channel) REQUIRE(read(stream).get());
  CHECK(read(stream).failure().name() == "too_large");
  link.send(response(2));
  CHECK(bystander.code() == "no failure");
  CHECK(bystander.completions == 1);
}

}  // namespace
}  // namespace bellhop::test
