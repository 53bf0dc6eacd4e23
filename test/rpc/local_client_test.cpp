#include "harness/loop.hpp"
#include "harness/sample_methods.hpp"

#include <bellhop/local_client.hpp>

namespace bellhop::test {
namespace {

struct LocalMethods {
  explicit LocalMethods(const ServerOptions& options = ServerOptions())
      : client(loop.executor(), methods.registry(), options) {}
  LocalMethods(const LocalMethods&) = delete;
  LocalMethods& operator=(const LocalMethods&) = delete;
  ~LocalMethods() { loop.settle(); }

  Loop loop;
  SampleMethods methods;
  LocalClient client;
};

TEST_CASE_FIXTURE(LocalMethods, "local calls overlap, and end in any order") {
  auto first = loop.start(client.call("x.hold", params("text", "first")));
  auto second = loop.start(client.call<Text>("x.hold", params("text", "second")));
  methods.release("second");
  CHECK(second.get().text == "second");
  CHECK_FALSE(first.done());
  methods.release("first");
  CHECK(first.get() == params("text", "first"));
}

TEST_CASE_FIXTURE(LocalMethods, "a local call carries bodies") {
  const auto reply =
      loop.wait(client.call<Reply>("x.mirror", json::object(), CallOptions().body("\xff")));
  CHECK(reply.body == "\xff");
  CHECK(loop.failure(client.call("x.echo", params("text", ""), CallOptions().body("b"))).name() ==
        "invalid_params");
}

TEST_CASE_FIXTURE(LocalMethods, "a local call that ends early cancels its handler") {
  const json::object held = params("text", "held");
  SUBCASE("at its deadline") {
    CHECK(loop.failure(client.call("x.hold", held, CallOptions().deadline(1ms))).name() ==
          "timeout");
  }
  SUBCASE("when it is cancelled") {
    auto call = loop.start(client.call("x.hold", held));
    call.cancel();
    CHECK(call.failure().name() == "cancelled");
  }
  SUBCASE("when it is dropped") {
    loop.inside([&] { const LocalCall call = client.start("x.hold", held); });
  }
  loop.until([&] { return methods.cancelled.contains("held"); });
}

TEST_CASE_FIXTURE(LocalMethods, "a local stream's handler waits while nobody reads") {
  LocalCall flood = loop.wait(client.open("x.flood", json::object(), CallOptions().window(4096)));
  loop.settle();
  const std::size_t unread = methods.flooded;
  CHECK(unread <= 4096);
  for (std::size_t read = 0; read < 1 << 20;) read += loop.wait(flood.read()).value().bytes.size();
  CHECK(methods.flooded > unread);
  flood.cancel();
  CHECK(loop.failure(flood.wait()).name() == "cancelled");
}

TEST_CASE_FIXTURE(LocalMethods, "local writes keep their order, and end waits for them") {
  LocalCall copy = loop.wait(client.open("x.copy"));
  CHECK(copy.takes_input());
  const std::string first = noise(2 << 20);
  auto writing = loop.start(copy.write("in", first));
  auto queued = loop.start(copy.write("in", "last"));
  copy.end();
  CHECK(loop.failure(copy.write("in", "late")).name() == "closed");

  std::string output;
  while (const auto chunk = loop.wait(copy.read())) output += chunk->bytes;
  CHECK((output == first + "last"));
  CHECK(loop.wait(copy.wait<json::object>(asio::use_awaitable)).at("bytes") == output.size());
}

TEST_CASE_FIXTURE(LocalMethods, "a local call of the wrong kind runs no handler") {
  CHECK(loop.failure(client.open("x.echo", params("text", "a"))).name() == "invalid_params");
  CHECK(methods.echoed.empty());
  CHECK(loop.failure(client.call("x.flood")).name() == "invalid_params");
}

TEST_CASE_FIXTURE(LocalMethods, "a handler runs on its own executor, whatever its caller's is") {
  Loop other;
  std::optional<Text> answer;
  const auto done = [&](const std::exception_ptr& /*error*/, Text text) {
    answer = std::move(text);
  };
  client.call<Text>("x.echo", params("text", "a"), asio::bind_executor(other.executor(), done));
  loop.settle();
  CHECK(methods.echoed.size() == 1);
  CHECK_FALSE(answer);
  other.settle();
  CHECK(answer.value().text == "a");
}

TEST_CASE("local progress events are bounded, and come before the result") {
  Registry registry;
  registry.add("x.work", [](Call& call) {
    call.set_default_deadline(1h);
    for (int step = 0; step < 100; ++step) call.progress(params("step", step));
  });
  Loop loop;
  const LocalClient client(loop.executor(), registry);
  int events = 0;
  std::optional<int> before_result;
  const CallOptions::Progress count = [&](const json::object& /*event*/) { ++events; };
  client.call("x.work", CallOptions().progress(count),
              [&](const std::exception_ptr& /*error*/, const json::value& /*result*/) {
                before_result = events;
              });
  loop.run_out();  // It would not end if the finished call had left its timer set.
  CHECK(before_result == 16);
  CHECK(events == 16);
}

TEST_CASE("too many unread pieces fail only their local call") {
  Registry registry;
  registry.add_stream("x.scatter", [](Stream& stream) -> asio::awaitable<void> {
    for (std::uint64_t offset = 0;; offset += 2) co_await stream.write_at("out", "x", offset);
  });
  Loop loop;
  const LocalClient client(loop.executor(), registry);
  LocalCall call = loop.wait(client.open("x.scatter"));
  loop.run_out();
  CHECK(loop.failure(call.wait()).name() == "too_large");
}

TEST_CASE("a local call meets the server's limits") {
  LocalMethods local(ServerOptions().max_calls(1));
  auto held = local.loop.start(local.client.call("x.hold", params("text", "held")));
  CHECK(local.loop.failure(local.client.call("x.echo", params("text", ""))).name() == "busy");
  local.methods.release("held");
  CHECK_NOTHROW(held.get());
}

TEST_CASE("a handler sees the peer that a local client names") {
  Registry registry;
  registry.add("x.who", [](Call& call) { return call.peer(); });
  Loop loop;
  CHECK(loop.wait(LocalClient(loop.executor(), registry).call<Peer>("x.who")).transport == "local");

  Peer peer;
  peer.uid = 1000;
  const LocalClient as_user(loop.executor(), registry, ServerOptions(), peer);
  CHECK(loop.wait(as_user.call<Peer>("x.who")).uid == 1000U);
}

}  // namespace

}  // namespace bellhop::test
