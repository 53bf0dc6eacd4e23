#include "rpc/simulated.hpp"

namespace bellhop::test {
namespace {

/// Writes `text`, and then goes on for ever if that is "flood", or fails if it is "fail".
asio::awaitable<void> say(Text params, Stream& stream) {
  if (params.text.empty()) throw Error(Errc::not_found, "no text");
  stream.progress(json::object());
  co_await stream.write("out", params.text);
  if (params.text == "fail") throw Error(Errc::io, "midway");
  while (params.text == "flood") co_await stream.write("out", std::string(300'000, 'x'));
}

struct BareServer : SimulatedServer {
  BareServer()
      : SimulatedServer([](Registry& registry) {
          registry.add_stream("x.say", say, Traits().may_be_bare());
        }) {}

  static json::value saying(const char* text, json::object more = {}) {
    more["params"] = params("text", text);
    return request(1, "x.say", more);
  }

  json::value next_message() {
    output += link.drain();
    return take_message(output).value_or(nullptr);
  }

  /// From `stream_start` to the empty frame.
  std::string raw_bytes() {
    CHECK(next_message().at("type") == "stream_start");
    std::string bytes;
    for (;;) {
      REQUIRE(output.size() >= 4);
      std::size_t size = 0;
      for (const char byte : output.substr(0, 4))
        size = size << 8U | static_cast<unsigned char>(byte);
      bytes += output.substr(4, size);
      output.erase(0, 4 + size);
      if (size == 0) return bytes;
    }
  }

  std::string output;
};

TEST_CASE_FIXTURE(BareServer, "a bare stream is raw frames, and later requests wait for its end") {
  const json::value large = request(3, "x.mirror", params("body", noise(200'000)));
  link.feed(to_wire(saying("hello")) + to_wire(request(2, "ping")) + to_wire(large) +
            to_wire(request(4, "ping")));
  CHECK(raw_bytes() == "hello");
  CHECK(next_message() == response(1));
  std::set<std::int64_t> answered;
  for (int count = 0; count < 3; ++count) answered.insert(next_message().at("id").as_int64());
  CHECK(answered == std::set<std::int64_t>{2, 3, 4});
}

TEST_CASE_FIXTURE(BareServer, "two bare streams in a row each get their turn") {
  link.feed(to_wire(saying("one")) + to_wire(saying("two")));
  for (const char* text : {"one", "two"}) {
    CHECK(raw_bytes() == text);
    CHECK(next_message() == response(1));
  }
}

TEST_CASE_FIXTURE(BareServer,
                  "a bare stream that fails has its empty frame only once it has begun") {
  link.send(saying(""));
  CHECK(code_of(next_message()) == "not_found");
  link.send(saying("fail"));
  CHECK(raw_bytes() == "fail");
  CHECK(code_of(next_message()) == "io");
  CHECK(answers_ping());
}

TEST_CASE_FIXTURE(BareServer, "a bare stream's reader may pause, and nothing else is written") {
  std::string code;
  link.send(saying("flood", params("deadline_ms", 7'200'000)));
  output = link.drain(1000);
  link.pass(1h);
  loop.inside([&] { session.protocol().announce_stopping(); });
  SUBCASE("until a cancel") {
    link.send(R"({"type":"cancel","id":1})"_json);
    code = "cancelled";
  }
  SUBCASE("until its deadline") {
    link.pass(2h);
    code = "timeout";
  }
  SUBCASE("until a violation") {
    link.feed(frame("junk"));
    code = "malformed";
  }
  const std::string bytes = raw_bytes();
  CHECK(bytes.size() < 1 << 20);
  CHECK(bytes.find_first_not_of('x', 5) == std::string::npos);
  CHECK(code_of(next_message()) == code);
}

TEST_CASE_FIXTURE(BareServer,
                  "a bare stream needs an idle connection, and a method that allows it") {
  CHECK(code_of(ask(request(1, "x.flood"))) == "invalid_params");
  hold(2, "a");
  CHECK(code_of(ask(saying("hello"))) == "busy");
  release("a");
  CHECK(link.receive().at("id") == 2);

  // Its frames would be dealt out between the answers that are still queued.
  link.feed(to_wire(request(2, "x.mirror", params("body", noise(5000)))) +
            to_wire(saying("hello")));
  CHECK(code_of(link.receive()) == "busy");
}

}  // namespace
}  // namespace bellhop::test
