#include "harness/scripted.hpp"
#include "rpc/served.hpp"

namespace bellhop::test {
namespace {

asio::awaitable<void> serve_twice(std::string path, int& rounds) {
  for (; rounds < 2; ++rounds) co_await serve(Listener(path), Registry());
}

TEST_CASE("a peer past the limit is told so, until a place is free") {
  Served served(ServerOptions().max_clients(1));
  CHECK(served.answers_ping());
  const Client second(served.loop.executor(), served.path, ConnectOptions().wait_when_busy(false));
  const Error error = served.loop.failure(second.call("ping"));
  CHECK(error.name() == "too_many_clients");
  CHECK(error.delivery() == Delivery::not_sent);

  auto connecting = served.loop.start(second.connect());
  served.client.close();
  CHECK_NOTHROW(connecting.get());
}

TEST_CASE_FIXTURE(Served, "stopping lets calls finish, and starts no more") {
  auto pending = hold("pending");
  auto stopping = loop.start(server.value().stop(1h));
  CHECK(folder.names().empty());
  CHECK(loop.failure(client.call("x.echo", params("text", "new"))).name() == "busy");
  methods.release("pending");
  CHECK(pending.get() == params("text", "pending"));
  CHECK(stopping.get());
}

TEST_CASE_FIXTURE(Served, "stopping is announced, and cancels what outlasts the grace") {
  ScriptedPeer peer = ScriptedPeer::dial(loop, path);
  peer.send(request(1, "x.hold", R"({"params":{"text":"slow"}})"_json));
  loop.until([&] { return methods.held.contains("slow"); });
  CHECK(loop.wait(server.value().stop(1ms)));
  CHECK(peer.receive() == R"({"type":"event","method":"stopping","params":{}})"_json);
  CHECK(code_of(peer.receive()) == "stopped");
  CHECK(peer.receive() == nullptr);
}

TEST_CASE_FIXTURE(Served, "a half-close ends a connection, and cancels its calls") {
  ScriptedPeer::Socket socket(loop.executor());
  socket.connect(path);
  socket.send(asio::buffer(to_wire(request(1, "x.hold", R"({"params":{"text":"left"}})"_json))));
  socket.shutdown(ScriptedPeer::Socket::shutdown_send);
  wait_until_cancelled("left");
  CHECK(ScriptedPeer(loop, std::move(socket)).receive() == nullptr);
}

TEST_CASE("serve runs until it is cancelled, and tells handlers who calls") {
  const Folder folder;
  Loop loop;
  Registry registry;
  registry.add("x.who", [](Call& call) { return call.peer(); });
  auto serving = loop.start(serve(Listener(folder / "a.sock"), std::move(registry)));

  const Peer peer = loop.wait(Client(loop.executor(), folder / "a.sock").call<Peer>("x.who"));
  CHECK(peer.transport == "unix");
  CHECK(peer.uid == ::geteuid());
  CHECK(peer.pid == ::getpid());

  serving.cancel();
  CHECK_NOTHROW(serving.get());
  CHECK(folder.names().empty());
}

TEST_CASE("the caller of serve can be cancelled again afterwards") {
  const Folder folder;
  Loop loop;
  int rounds = 0;
  auto serving = loop.start(serve_twice(folder / "a.sock", rounds));
  serving.cancel();
  CHECK(rounds == 1);
  serving.cancel();
  CHECK(rounds == 2);
}

TEST_CASE_FIXTURE(Served, "a handler that destroys its server is cancelled like any other") {
  Wakeup nothing;
  bool unwound = false;
  Registry registry;
  registry.add("x.quit", [&](Call& call) -> asio::awaitable<void> {
    server.reset();
    call.set_default_deadline(1h);
    try {
      co_await nothing.wait();
    } catch (const Error&) {
      unwound = call.is_over();
    }
  });
  server.emplace(loop.executor(), std::move(registry)).listen(Listener(folder / "b.sock"));
  const Client quitter(loop.executor(), folder / "b.sock");
  CHECK(loop.failure(quitter.call("x.quit")).name() == "disconnected");
  CHECK(unwound);
}

TEST_CASE("a program's own memory counts against the budget, until it says otherwise") {
  Served served(ServerOptions().memory_budget_mib(1));
  served.server->set_own_memory(1 << 20);
  const Client hasty(served.loop.executor(), served.path, ConnectOptions().wait_when_busy(false));
  CHECK(served.loop.failure(hasty.call("x.echo", params("text", "a"))).name() == "busy");
  served.server->set_own_memory(1 << 10);
  CHECK_NOTHROW(served.loop.wait(served.client.call("x.echo", params("text", "a"))));
}

TEST_CASE("an exception while a message is read ends that connection, and frees its place") {
  const auto fail = [](std::string_view) -> CustomProtocol { throw std::bad_alloc(); };
  Served served(ServerOptions().max_clients(1).custom_protocol(fail));
  ScriptedPeer peer = ScriptedPeer::dial(served.loop, served.path);
  peer.write(frame("{}"));
  CHECK(peer.receive() == nullptr);
  const Client next(served.loop.executor(), served.path, ConnectOptions().wait_when_busy(false));
  CHECK_NOTHROW(served.loop.wait(next.call("ping")));
}

TEST_CASE("a log or a trace that throws harms no call") {
  const auto log = [](LogLevel, std::string_view) { throw std::runtime_error("no log"); };
  const auto trace = [](const TracedMessage&) { throw std::runtime_error("no trace"); };
  Served served(ServerOptions().max_clients(1).log(log));
  ScriptedPeer peer = ScriptedPeer::dial(served.loop, served.path);
  peer.write(frame("junk"));
  CHECK(code_of(peer.receive()) == "malformed");
  CHECK(peer.receive() == nullptr);
  const Client traced(served.loop.executor(), served.path, ConnectOptions().trace(trace));
  CHECK(served.loop.wait(traced.call("x.echo", params("text", "a"))) == params("text", "a"));
}

TEST_CASE_FIXTURE(Served, "a write to a wrong channel fails that stream alone") {
  auto bystander = hold("bystander");
  ClientStream stream = loop.wait(client.open("x.copy"));
  loop.wait(stream.write("inn", "text"));
  const Error error = loop.failure(stream.wait());
  CHECK(error.message() == R"(this stream takes input on channel "in", not "inn")");
  CHECK(error.field() == "channel");
  methods.release("bystander");
  CHECK(bystander.get() == params("text", "bystander"));
}

TEST_CASE_FIXTURE(Served, "a read after a cancelled wait says what became of the output") {
  ClientStream stream = loop.wait(client.open("x.copy"));
  auto waiting = loop.start(stream.wait());
  waiting.cancel();
  CHECK(waiting.failure().name() == "cancelled");
  CHECK(loop.failure(stream.read()).message() ==
        Contains("after `wait`, which discards its output"));
}

}  // namespace
}  // namespace bellhop::test
