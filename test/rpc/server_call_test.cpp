#include "rpc/simulated.hpp"

namespace bellhop::test {
namespace {

TEST_CASE_FIXTURE(SimulatedServer, "calls are answered as they finish, each under its own id") {
  hold(1, "number");
  hold("1", "string");
  CHECK(answers_ping());
  release("string");
  CHECK(link.receive() == response("1", params("text", "string")));
  release("number");
  CHECK(link.receive() == response(1, params("text", "number")));
}

TEST_CASE_FIXTURE(SimulatedServer, "a cancel ends its own call and no other") {
  hold(1, "doomed");
  hold(2, "spared");
  CHECK(code_of(ask(R"({"type":"cancel","id":1})"_json)) == "cancelled");
  CHECK(methods.cancelled == std::set{"doomed"s});
  release("spared");
  CHECK(link.receive() == response(2, params("text", "spared")));
  CHECK(link.receive() == nullptr);
}

TEST_CASE_FIXTURE(SimulatedServer, "a deadline ends its own call and no other") {
  hold(1, "brief", {{"deadline_ms", 100}});
  hold(2, "usual");
  hold(3, "endless", {{"deadline_ms", 0}});
  link.pass(99ms);
  CHECK(link.receive() == nullptr);
  link.pass(1ms);
  CHECK(link.receive() == refusal(1, "timeout", "the call ran past its deadline"));
  link.pass(30s - 101ms);
  CHECK(link.receive() == nullptr);
  link.pass(1ms);
  CHECK(link.receive().at("id") == 2);
  link.pass(24h);
  release("endless");
  CHECK(link.receive() == response(3, params("text", "endless")));
  CHECK(methods.cancelled == std::set{"brief"s, "usual"s});
}

TEST_CASE_FIXTURE(SimulatedServer, "messages that crossed their response are dropped") {
  link.send(R"({"type":"cancel","id":9})"_json);
  link.send(R"({"type":"credit","id":9,"bytes":1})"_json);
  link.send(R"({"type":"end","id":9})"_json);
  link.send(data(9, "in", "late"));
  CHECK(answers_ping());
}

TEST_CASE_FIXTURE(SimulatedServer, "a one-way request runs, and is never answered") {
  link.send(request(nullptr, "x.echo", R"({"params":{"text":"hi"}})"_json));
  link.send(request(nullptr, "x.echo", R"({"params":{"wrong":1}})"_json));
  CHECK(methods.echoed == std::vector{"hi"s});
  CHECK(answers_ping());
}

TEST_CASE_FIXTURE(SimulatedServer, "a body of any size travels both ways") {
  for (const std::size_t size : {0U, 1U, 5000U, 4U << 20U}) {
    const std::string body = noise(size);
    const json::value answer = ask(request(1, "x.mirror", {{"body", body}}));
    CHECK((answer.at("body").as_string() == body));
  }
}

TEST_CASE_FIXTURE(SimulatedServer, "a request of the wrong shape ends only that call") {
  const auto culprit = [&](std::string_view method, const json::value& more) {
    const json::value answer = ask(request(1, method, more));
    CHECK(code_of(answer) == "invalid_params");
    return answer.at("error").at("field");
  };
  CHECK(culprit("x.echo", json::object()) == "text");
  CHECK(culprit("ping", R"({"params":{"user":"nobody"}})"_json) == "user");
  CHECK(culprit("ping", R"({"window":1})"_json) == "window");
  CHECK(culprit("ping", R"({"body":"unwanted"})"_json) == "body");
  CHECK(culprit("x.flood", json::object()) == "window");
  CHECK(answers_ping());
}

TEST_CASE("a handler that throws fails its own call") {
  SimulatedServer server([](Registry& registry) {
    registry.add("x.own", [] { throw Error("x.out_of_paper", "tray 2"); });
    registry.add("x.bug",
                 []() -> asio::awaitable<void> { co_return throw std::logic_error("bug"); });
    registry.add("x.fatal", [] { throw Error(Errc::unknown_method, "from a server behind"); });
    registry.add("x.garbled", [] { return params("text", "\xff"); });
    registry.add("x.huge", [] { return params("text", std::string(4 << 20, 'x')); });
  });
  CHECK(server.ask(request(1, "x.own")) == refusal(1, "x.out_of_paper", "tray 2"));
  CHECK(server.ask(request(1, "x.bug")) == refusal(1, "internal", "bug"));
  CHECK(code_of(server.ask(request(1, "x.fatal"))) == "internal");
  CHECK(code_of(server.ask(request(1, "x.garbled"))) == "internal");
  CHECK(code_of(server.ask(request(1, "x.huge"))) == "too_large");
  CHECK(server.answers_ping());
}

TEST_CASE("bytes that would outgrow a frame as escapes go as base64") {
  using Output = std::map<std::string, Bytes>;
  Output zeros = {{"out", std::string(1 << 19, '\0')}, {"err", std::string(1 << 19, '\0')}};
  SimulatedServer server(
      [&](Registry& registry) { registry.add("x.zeros", [&] { return zeros; }); });
  const json::value result = server.ask(request(1, "x.zeros")).at("result");
  CHECK(result.at("out").is_object());
  CHECK((from_result<Output>(result) == zeros));
}

TEST_CASE("progress comes before the response, and later work after it is written") {
  bool done = false;
  SimulatedServer server([&](Registry& registry) {
    registry.add("x.work", [&](Call& call) {
      call.progress(params("step", 1));
      call.after_reply([&] { done = true; });
    });
  });
  CHECK(server.ask(request(1, "x.work")) == response(1));  // It has yet to say hello.
  server.ask(request(1, "hello"));
  done = false;
  server.link.send(request(1, "x.work"));
  CHECK_FALSE(done);
  CHECK(server.link.receive() ==
        R"({"type":"event","id":1,"method":"progress","params":{"step":1}})"_json);
  CHECK(server.link.receive() == response(1));
  CHECK(done);
}

TEST_CASE("hello lists the methods and limits, and ignores what it does not know") {
  SimulatedServer server(ServerOptions().identity("toaster", "2").announce_limit("slots", 4),
                         [](Registry& registry) {
                           registry = Registry();
                           registry.add_stream("x.on", [] {}, Traits().group("kept"));
                           registry.add("x.off", [] {}, Traits().group("removed"));
                           registry.remove_group("removed");
                         });
  json::value hello =
      server.ask(request(1, "hello", R"({"params":{"later":1}})"_json)).at("result");
  CHECK(hello.as_object().erase("nonce") == 1);
  CHECK(
      hello ==
      R"({"name":"toaster","version":"2","methods":["auth","hello","ping","x.on"],"features":["metadata"],
            "limits":{"max_frame_bytes":4194304,"max_clients":64,"max_calls":1024,
                      "memory_budget_mib":64,"slots":4},"streams":["x.on"],"authenticated":true})"_json);
}

TEST_CASE("a method's name can be taken only once") {
  Registry registry;
  registry.add("x.a", [] {});
  CHECK(failure_of([&] { registry.add("x.a", [] {}); }).name() == "already_exists");
  CHECK(failure_of([&] { registry.add("", [] {}); }).name() == "invalid_params");
}

TEST_CASE("a progress event that cannot be sent is the server's fault") {
  SimulatedServer server([](Registry& registry) {
    registry.add("x.work", [](Call& call) { call.progress(params("name", "\xff")); });
  });
  server.ask(request(1, "hello"));
  const json::value answer = server.ask(request(1, "x.work"));
  CHECK(code_of(answer) == "internal");
  CHECK(answer.at("error").at("message").as_string() ==
        Contains("a progress event cannot be sent"));
}

}  // namespace
}  // namespace bellhop::test
