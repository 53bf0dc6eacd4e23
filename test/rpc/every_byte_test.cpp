// One conversation with every kind of message, split or cut off at each of its bytes in turn.
#include "rpc/simulated.hpp"

#include <boost/json/serialize.hpp>

namespace bellhop::test {
namespace {

std::string from_client() {
  return to_wire(request("é", "x.echo", R"({"params":{"text":"a\n\"é"}})"_json)) +
         to_wire(request(2, "x.mirror", R"({"body":"raw"})"_json)) +
         to_wire(request(3, "x.hold", R"({"params":{"text":"h"}})"_json)) +
         to_wire(request(4, "x.copy", params("window", 1))) + to_wire(data(4, "in", "xy")) +
         to_wire(R"({"type":"cancel","id":3})"_json) +
         to_wire(R"({"type":"credit","id":4,"bytes":1})"_json) +
         to_wire(R"({"type":"end","id":4})"_json);
}

std::string from_server() {
  return to_wire(R"({"type":"stream_start","id":3,"result":{},"window":1})"_json) +
         to_wire(R"({"type":"response","id":2,"ok":true,"result":{"a":"\né"},"body":"raw"})"_json) +
         to_wire(data(3, "out", "xy")) + to_wire(R"({"type":"credit","id":3,"bytes":1})"_json) +
         to_wire(R"({"type":"event","id":1,"method":"progress","params":{}})"_json) +
         to_wire(refusal(1, "not_found")) + to_wire(response(3));
}

/// Each call's response, and under "streamed" the data, since only order within a call is fixed.
json::object summarize(std::string bytes) {
  json::object summary = {{"streamed", ""}};
  while (const auto message = take_message(bytes)) {
    if (message->at("type") == "data") {
      summary["streamed"].as_string() += message->at("body").as_string();
    } else if (message->at("type") == "response") {
      summary[json::serialize(message->at("id"))] = *message;
    }
  }
  return summary;
}

void check_server_answers(const std::string& bytes) {
  const json::object summary = summarize(bytes);
  CHECK(summary.at("\"é\"") == response("é", params("text", "a\n\"é")));
  CHECK(summary.at("2").at("body") == "raw");
  CHECK(code_of(summary.at("3")) == "cancelled");
  CHECK(summary.at("4") == response(4, params("bytes", 2)));
  CHECK(summary.at("streamed") == "xy");
}

struct ThreeCalls : SimulatedClient {
  ThreeCalls() {
    greet();
    call();
    call();
    start(rpc::RequestKind::stream, "m");
  }

  void check_results() {
    CHECK(callers.front().code() == "not_found");
    const Reply& second = std::next(callers.begin())->reply;
    CHECK(second.result == params("a", "\né"));
    CHECK(second.body == "raw");
    CHECK(read(callers.back()).get().value().bytes == "xy");
    CHECK_FALSE(read(callers.back()).get());
  }
};

TEST_CASE("a server's input may be split at any byte") {
  const std::string bytes = from_client();
  for (std::size_t cut = 0; cut <= bytes.size(); ++cut) {
    CAPTURE(cut);
    SimulatedServer server;
    server.link.feed(bytes.substr(0, cut));
    server.link.feed(bytes.substr(cut));
    check_server_answers(server.link.drain());
  }
}

TEST_CASE_FIXTURE(SimulatedServer, "a server may read and write one byte at a time") {
  std::string output;
  for (const char byte : from_client()) {
    link.feed({&byte, 1});
    output += link.drain(1);
  }
  while (!session.send_queue().empty()) output += link.drain(1);
  check_server_answers(output);
}

TEST_CASE("a client's input may be split at any byte") {
  const std::string bytes = from_server();
  for (std::size_t cut = 0; cut <= bytes.size(); ++cut) {
    CAPTURE(cut);
    ThreeCalls client;
    client.link.feed(bytes.substr(0, cut));
    client.link.feed(bytes.substr(cut));
    client.check_results();
  }
}

TEST_CASE_FIXTURE(ThreeCalls, "a client may read one byte at a time") {
  for (const char byte : from_server()) link.feed({&byte, 1});
  check_results();
}

TEST_CASE("a server that loses its peer at any byte lets go of everything") {
  const std::string bytes = from_client();
  for (std::size_t cut = 0; cut <= bytes.size(); ++cut) {
    CAPTURE(cut);
    SimulatedServer server;
    server.link.feed(bytes.substr(0, cut));
    server.link.cut();
    CHECK(server.methods.cancelled == server.methods.held);
  }
}

TEST_CASE("a client that loses its server at any byte completes each call once") {
  std::function<void(FakeLink&)> lose;
  SUBCASE("by a hang-up") { lose = &FakeLink::cut; }
  SUBCASE("by silence") {
    lose = [](FakeLink& link) { link.pass(31s); };
  }
  const std::string bytes = from_server();
  for (std::size_t cut = 0; cut < bytes.size(); ++cut) {
    CAPTURE(cut);
    ThreeCalls client;
    client.link.feed(bytes.substr(0, cut));
    lose(client.link);
    for (const auto& caller : client.callers) CHECK(caller.completions == 1);

    const Error error = failure_of([&] {
      while (client.read(client.callers.back()).get()) {
      }
    });
    CHECK(error.name() == "disconnected");
    CHECK(error.delivery() == Delivery::unknown);
  }
}

}  // namespace
}  // namespace bellhop::test
