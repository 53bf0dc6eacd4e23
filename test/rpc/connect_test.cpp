#include "harness/scripted.hpp"
#include "rpc/served.hpp"

#include <sys/fsuid.h>
#include <unistd.h>

namespace bellhop::test {
namespace {

struct Dialling {
  ScriptedPeer accept_and_greet() {
    ScriptedPeer peer = socket.accept();
    peer.greet({"ping", "m"});
    return peer;
  }

  Loop loop;
  ScriptedServer socket{loop};
  Client client{loop.executor(), socket.path()};
};

TEST_CASE_FIXTURE(Served, "a call finds no server at once, and connect waits for one") {
  server.reset();
  const Error error = loop.failure(client.call("ping"));
  CHECK(error.name() == "unreachable");
  CHECK(error.errno_name() == "ENOENT");
  CHECK(error.delivery() == Delivery::not_sent);

  auto connecting = loop.start(client.connect());
  CHECK_FALSE(connecting.done());
  start_server();
  CHECK_NOTHROW(connecting.get());
}

TEST_CASE_FIXTURE(Dialling, "connect names the step on which it gave up") {
  const auto complaint = [&](const std::string& path) {
    const Error error =
        loop.failure(Client(loop.executor(), path, ConnectOptions().timeout(100ms)).connect());
    CHECK(error.name() == "unreachable");
    return error.message();
  };
  CHECK(complaint(socket.path() + "-not") == Contains("the socket step"));
  CHECK(complaint(socket.path()) == Contains("the hello step"));
}

TEST_CASE_FIXTURE(Dialling, "explain_loss adds to the error of a lost or a missing peer alone") {
  const auto options = ConnectOptions().explain_loss([] { return "; it was unplugged"; });
  const Error missing =
      loop.failure(Client(loop.executor(), socket.path() + "-not", options).call("m"));
  CHECK(missing.message().ends_with("no such file or directory; it was unplugged"));
  CHECK(missing.errno_name() == "ENOENT");

  client = Client(loop.executor(), socket.path(), options);
  auto call = loop.start(client.call("m"));
  accept_and_greet().receive();
  CHECK(call.failure().message().ends_with("; it was unplugged"));
  CHECK(call.failure().delivery() == Delivery::unknown);
  client.close();
  CHECK_FALSE(loop.failure(client.call("m")).message().ends_with("unplugged"));
}

TEST_CASE_FIXTURE(Dialling, "a call says how far it got when the peer was lost") {
  auto call = loop.start(client.call("m"));
  ScriptedPeer peer = socket.accept();
  Delivery delivery = Delivery::not_sent;
  SUBCASE("on accepting") {}
  SUBCASE("after reading hello") { peer.receive(); }
  SUBCASE("inside its answer to hello") { peer.write(to_wire(response(0)).substr(0, 9)); }
  SUBCASE("after reading the request") {
    peer.greet({"m"});
    peer.receive();
    delivery = Delivery::unknown;
  }
  SUBCASE("inside the response") {
    peer.greet({"m"});
    peer.write(to_wire(response(peer.receive().at("id"))).substr(0, 9));
    delivery = Delivery::unknown;
  }
  peer.close();
  CHECK(call.failure().delivery() == delivery);
  CHECK(call.failure().name() == (delivery == Delivery::unknown ? "disconnected" : "unreachable"));
}

TEST_CASE_FIXTURE(Dialling, "after a loss nothing is resent, and later calls share one dial") {
  auto lost = loop.start(client.call("m", params("n", 0)));
  accept_and_greet().receive();
  CHECK(lost.failure().name() == "disconnected");
  CHECK_FALSE(socket.has_caller());

  auto first = loop.start(client.call("m", params("n", 1)));
  auto second = loop.start(client.call("m", params("n", 2)));
  ScriptedPeer peer = accept_and_greet();
  CHECK(peer.answer(params("a", 1)).at("params") == params("n", 1));
  CHECK(peer.answer(params("a", 2)).at("params") == params("n", 2));
  CHECK(first.get() == params("a", 1));
  CHECK(second.get() == params("a", 2));
  CHECK_FALSE(socket.has_caller());
}

TEST_CASE_FIXTURE(Dialling, "a call cancelled while it waits for a connection is never sent") {
  auto to_close = loop.start(client.call("m"));
  auto spared = loop.start(client.call("ping"));
  to_close.cancel();
  CHECK(to_close.failure().name() == "cancelled");
  CHECK(to_close.failure().delivery() == Delivery::not_sent);
  ScriptedPeer peer = accept_and_greet();
  CHECK(peer.answer(json::object()).at("method") == "ping");
  CHECK_NOTHROW(spared.get());
}

TEST_CASE_FIXTURE(Dialling, "dropping the last handle hangs up") {
  auto connecting = loop.start(client.connect());
  ScriptedPeer peer = accept_and_greet();
  connecting.get();
  client = Client();
  CHECK(peer.receive() == nullptr);
}

TEST_CASE_FIXTURE(Dialling, "connect fails if its context goes before it ever ran") {
  std::optional<Loop> idle(std::in_place);
  auto connecting = loop.start(Client(idle->executor(), socket.path()).connect());
  idle.reset();
  CHECK(connecting.failure().name() == "closed");
  CHECK(connecting.failure().delivery() == Delivery::not_sent);
}

TEST_CASE_FIXTURE(Dialling, "a connection's default deadline is the server's too") {
  client = Client(loop.executor(), socket.path(), ConnectOptions().call_deadline(5min));
  loop.start(client.call("m"));
  const auto left = accept_and_greet().receive().at("deadline_ms").to_number<int>();
  CHECK(left <= 300'000);
  CHECK(left > 200'000);  // Less the time that it took to connect.
}

TEST_CASE_FIXTURE(Dialling, "no progress is heard once its stream is dropped") {
  int heard = 0;
  ClientStream stream;
  const auto drop = [&](const json::object&) {
    ++heard;
    stream = ClientStream();
  };
  auto opening = loop.start(client.open("m", params(), CallOptions().progress(drop)));
  ScriptedPeer peer = accept_and_greet();
  peer.receive();
  peer.send(R"({"type":"stream_start","id":1,"result":{}})"_json);
  stream = opening.get();

  const std::string event = to_wire(R"({"type":"event","id":1,"method":"progress"})"_json);
  peer.write(event + event + event);
  CHECK(peer.receive().at("type") == "cancel");
  CHECK(heard == 1);
}

TEST_CASE_FIXTURE(Dialling, "connect dials again when the VMM swallows its greeting, or hello") {
  client = Client(loop.executor(), "firecracker:" + socket.path() + ":52");
  auto connecting = loop.start(client.connect());
  ScriptedPeer swallowed = socket.accept();
  CHECK(swallowed.read() == "CONNECT 52\n");
  SUBCASE("greeting") {}
  SUBCASE("hello") {
    swallowed.write("OK 1\n");
    CHECK(swallowed.receive().at("method") == "hello");
  }

  ScriptedPeer peer = socket.accept();
  CHECK(swallowed.read().empty());
  CHECK(peer.read() == "CONNECT 52\n");
  peer.write("OK 1\n");
  peer.greet({"ping"});
  CHECK_NOTHROW(connecting.get());
}

TEST_CASE_FIXTURE(Served, "connect gets past a VMM that holds a connection which nobody took") {
  ScriptedServer vmm(loop);
  // Less than the 3 s after which `connect` gives an attempt up for its silence alone.
  client = Client(loop.executor(), vmm.path(), ConnectOptions().timeout(2900ms));
  auto connecting = loop.start(client.connect());
  const ScriptedPeer held = vmm.accept();
  std::filesystem::rename(path, vmm.path());  // The server has started.
  CHECK_NOTHROW(connecting.get());
}

TEST_CASE_FIXTURE(Dialling, "a slow server's first connection is kept while others are tried") {
  auto connecting = loop.start(client.connect());
  ScriptedPeer slow = socket.accept();
  ScriptedPeer probe = socket.accept();
  slow.greet({"ping"});
  CHECK_NOTHROW(connecting.get());
  probe.read_all();  // It is hung up on.
  auto call = loop.start(client.call("ping"));
  slow.answer(json::object());
  CHECK_NOTHROW(call.get());
}

TEST_CASE_FIXTURE(Dialling, "a call waits for room in a full backlog, and says if there was none") {
  socket.set_backlog(0);
  const ScriptedPeer earlier = ScriptedPeer::dial(loop, socket.path());
  const Error error = loop.failure(client.call("ping", CallOptions().deadline(50ms)));
  CHECK(error.message() == Contains("the socket step found the backlog full"));
  CHECK(error.delivery() == Delivery::not_sent);

  auto call = loop.start(client.call("ping"));
  socket.accept();
  accept_and_greet().answer(json::object());
  CHECK_NOTHROW(call.get());
}

TEST_CASE_FIXTURE(Served, "a socket's path may be too long for an address, except to listen on") {
  const std::string deep = folder / (std::string(200, 'd') + "/v.sock");
  client = Client(loop.executor(), deep);
  CHECK(loop.failure(client.call("ping")).errno_name() == "ENOENT");
  CHECK(failure_of([&] { Listener{deep}; }).message() == Contains("to listen on holds 107"));

  auto connecting = loop.start(client.connect());
  std::filesystem::create_directory(std::filesystem::path(deep).parent_path());
  std::filesystem::create_hard_link(path, deep);
  connecting.get();
  CHECK(answers_ping());
}

TEST_CASE_FIXTURE(Served, "connect waits for a socket that this user may not open yet") {
  std::filesystem::permissions(path, std::filesystem::perms::none);
  const auto own_user = static_cast<uid_t>(::setfsuid(65534));  // Or root could open it anyway.
  const Error at_once = loop.failure(client.call("ping"));
  const Error in_the_end = loop.failure(client.connect(CallOptions().deadline(20ms)));
  auto connecting = loop.start(client.connect());
  ::setfsuid(own_user);
  CHECK(at_once.errno_name() == "EACCES");
  CHECK(in_the_end.errno_name() == "EACCES");

  std::filesystem::permissions(path, std::filesystem::perms::owner_all);
  CHECK_NOTHROW(connecting.get());
}

}  // namespace
}  // namespace bellhop::test
