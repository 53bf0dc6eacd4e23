#include "transport/firecracker.hpp"

#include "harness/scripted.hpp"

#include <bellhop/client.hpp>

#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace bellhop::test {
namespace {

using transport::firecracker::reply_length;

struct FakeVmm {
  ScriptedPeer accept() {
    ScriptedPeer peer = socket.accept();
    REQUIRE(peer.read() == "CONNECT 52\n");
    return peer;
  }

  Loop loop;
  ScriptedServer socket{loop};
  std::string client_address = "firecracker:" + socket.path() + ":52";
  Client client{loop.executor(), client_address};
};

TEST_CASE("the VMM's answer is a line that starts with OK") {
  constexpr std::string_view answer = "OK 1073741824\n";
  for (std::size_t size = 0; size < answer.size(); ++size) {
    CHECK_FALSE(reply_length(answer.substr(0, size)));
  }
  CHECK(reply_length("OK 1\nmore\n") == 5);
  for (const std::string& wrong : {"NO"s, "OK\n"s, "\n"s, "OK " + std::string(61, '1') + "\n"}) {
    CHECK(failure_of([&] { reply_length(wrong); }).name() == "bad_reply");
  }
}

TEST_CASE_FIXTURE(FakeVmm, "bytes after the answer are the guest's, however the two are split") {
  const std::string bytes = "OK 7\n" + to_wire(response(0, hello_result({"ping"})));
  for (std::size_t cut = 0; cut <= bytes.size(); ++cut) {
    CAPTURE(cut);
    client = Client(loop.executor(), client_address);
    auto connecting = loop.start(client.connect());
    ScriptedPeer guest = accept();
    guest.write(bytes.substr(0, cut));
    loop.settle();
    guest.write(bytes.substr(cut));
    CHECK_NOTHROW(connecting.get());
  }
}

TEST_CASE_FIXTURE(FakeVmm, "connect tries again while nothing listens in the guest") {
  auto connecting = loop.start(client.connect());
  for (int i = 0; i < 3; ++i) accept().close();
  ScriptedPeer guest = accept();
  guest.write("OK 7\n");
  guest.greet({"ping"});
  CHECK_NOTHROW(connecting.get());
}

TEST_CASE_FIXTURE(FakeVmm, "a call names the port on which nothing listens") {
  auto call = loop.start(client.call("ping"));
  accept().close();
  const Error error = call.failure();
  CHECK(error.name() == "unreachable");
  CHECK(error.delivery() == Delivery::not_sent);
  CHECK(error.message() == Contains("CONNECT step failed: nothing listens on guest port 52"));
}

TEST_CASE_FIXTURE(FakeVmm, "connect gives up at once on a socket that is no VMM's") {
  auto connecting = loop.start(client.connect());
  ScriptedPeer unauthenticated = accept();
  unauthenticated.write("HTTP/1.1 400 Bad Request\r\n");
  CHECK(connecting.failure().message() == Contains("got \"HTTP/1.1 400"));
}

TEST_CASE_FIXTURE(FakeVmm, "a VMM that never answers costs a call its deadline and no more") {
  const Error error = loop.failure(client.call("ping", CallOptions().deadline(20ms)));
  CHECK(error.name() == "timeout");
  CHECK(error.delivery() == Delivery::not_sent);
  CHECK(error.message() == Contains("step got no answer"));
}

TEST_CASE_FIXTURE(FakeVmm, "a large one-way request has left when its caller closes the client") {
  const std::string text(200'000, 'x');
  auto notifying = loop.start(client.notify("m", params("text", text)));
  ScriptedPeer guest = accept();
  guest.write("OK 7\n");
  guest.greet({"m"});
  notifying.get();
  client.close();
  loop.settle();
  CHECK((guest.receive().at("params") == params("text", text)));
}

/// A connection that has been silent for as long as a snapshot takes. Its one call was cancelled,
/// and has yet to be answered.
struct SilentVmm : FakeVmm {
  explicit SilentVmm(const ConnectOptions& options = ConnectOptions()) {
    client = Client(loop.executor(), client_address, options);
    auto unanswered = loop.start(client.call("m"));
    guest = accept_and_greet();
    unanswered_id = guest->receive().at("id");
    unanswered.cancel();
    REQUIRE(guest->receive().at("type") == "cancel");
    stay_silent(20ms);
  }

  /// The silence is the input under test.
  void stay_silent(std::chrono::milliseconds length) {
    asio::steady_timer timer(loop.executor(), length);
    loop.wait(timer.async_wait(asio::use_awaitable));
  }

  ScriptedPeer accept_and_greet() {
    ScriptedPeer peer = accept();
    peer.write("OK 7\n");
    peer.greet({"ping", "m"});
    return peer;
  }

  json::value receive_ping() {
    json::value message = guest->receive();
    REQUIRE(message.at("method") == "ping");
    return message;
  }

  void answer_ping() { guest->send(response(receive_ping().at("id"))); }

  void pass_check() {
    answer_ping();
    answer_ping();
  }

  std::optional<ScriptedPeer> guest;
  json::value unanswered_id;
};

TEST_CASE_FIXTURE(SilentVmm, "after a silence, calls wait for two pings, and keep their order") {
  auto first = loop.start(client.call("m", params("n", 1)));
  auto second = loop.start(client.call("m", params("n", 2)));
  SUBCASE("on the same connection") { pass_check(); }
  SUBCASE("on a new one, if a snapshot had reset that") {
    SUBCASE("before the first ping") {}
    SUBCASE("just after the guest answered it") { answer_ping(); }
    receive_ping();
    guest->close();
    guest = accept_and_greet();
  }
  CHECK(guest->answer(params("a", 1)).at("params") == params("n", 1));
  CHECK(guest->answer(params("a", 2)).at("params") == params("n", 2));
  CHECK(first.get() == params("a", 1));
  CHECK(second.get() == params("a", 2));
}

TEST_CASE_FIXTURE(SilentVmm, "a message that a snapshot held back spares no call the check") {
  guest->send(refusal(unanswered_id, "cancelled"));
  loop.settle();
  auto call = loop.start(client.call("m"));
  pass_check();
  CHECK(guest->answer(json::object()).at("method") == "m");
  CHECK_NOTHROW(call.get());
}

TEST_CASE_FIXTURE(SilentVmm, "a call that ends while it waits for that check was not sent") {
  const Error late = loop.failure(client.call("m", CallOptions().deadline(20ms)));
  CHECK(late.name() == "timeout");
  CHECK(late.delivery() == Delivery::not_sent);

  auto call = loop.start(client.call("m"));
  client.close();
  CHECK(call.failure().name() == "closed");
  CHECK(call.failure().delivery() == Delivery::not_sent);
  CHECK_FALSE(socket.has_caller());
}

TEST_CASE_FIXTURE(SilentVmm, "connect finds out that a connection was reset, and keeps dialling") {
  auto connecting = loop.start(client.connect());
  receive_ping();
  guest->close();
  accept().close();
  const ScriptedPeer restored = accept_and_greet();
  CHECK_NOTHROW(connecting.get());
}

TEST_CASE_FIXTURE(SilentVmm, "connect succeeds on a connection that is only slow") {
  CHECK_NOTHROW(loop.wait(client.connect(CallOptions().deadline(20ms))));
}

TEST_CASE("a connection that ends as the calls that waited start passes the rest to the next") {
  SilentVmm vmm(ConnectOptions().max_calls(2).keepalive(6s));
  auto abandoned = vmm.loop.start(vmm.client.call("m"));
  vmm.pass_check();
  vmm.guest->receive();
  abandoned.cancel();
  vmm.guest->receive();

  // By the keepalive's ping, the two cancelled calls have held every place for too long.
  const json::value ping = vmm.receive_ping();
  vmm.stay_silent(500ms);
  auto refused = vmm.loop.start(vmm.client.call("m"));
  auto passed_on = vmm.loop.start(vmm.client.call("m"));
  vmm.guest->send(response(ping.at("id")));
  vmm.answer_ping();
  CHECK(refused.failure().name() == "busy");
  vmm.accept_and_greet().answer(json::object());
  CHECK_NOTHROW(passed_on.get());
}

}  // namespace
}  // namespace bellhop::test
