#include "rpc/simulated.hpp"

namespace bellhop::test {
namespace {

/// How many bytes leave before a call that is made while a large write is under way.
std::size_t bytes_ahead_of_a_call(bool crosses_vsock) {
  SimulatedClient client(ConnectOptions(), crosses_vsock);
  client.greet();
  const auto& stream = client.open(1000, 1 << 20);
  const auto writing = client.write(stream, "data", std::string(1 << 20, 'x'));
  client.link.drain(1);
  client.call();
  return client.link.drain().find(R"("type":"request")");
}

TEST_CASE("on its way to a guest, a call waits behind one small piece of an upload") {
  CHECK(bytes_ahead_of_a_call(true) / 1024 == 64);
  CHECK(bytes_ahead_of_a_call(false) / 1024 == 256);
}

TEST_CASE("a pipe's bytes are queued at once, unless credit comes in small parts") {
  SimulatedClient client;
  client.greet();
  std::uint64_t first_credit = 1 << 20;
  SUBCASE("whole") {}
  SUBCASE("in parts") { first_credit = 100'000; }
  const auto& stream = client.open(1000, first_credit);
  const auto writing = client.loop.start(suspend<Nothing>([&](auto done, auto /*slot*/) {
    stream.call->flow()->write("data", {-1, 1 << 20, nullptr}, std::move(done));
  }));
  client.link.send(params("type", "credit", "id", 1, "bytes", 1 << 20));
  CHECK(writing.done() == (first_credit == 1 << 20));
}

TEST_CASE("room in a full socket shows that the guest runs, but does not undo a silence") {
  SimulatedClient client(ConnectOptions(), true);
  client.greet();
  const auto drain_after = [&](Duration time) {
    client.link.pass(time);
    client.session.connection().on_writable();
    return client.session.may_have_been_paused();
  };
  for (int step = 0; step < 5; ++step) CHECK_FALSE(drain_after(8ms));
  CHECK(drain_after(11ms));
  CHECK(drain_after(1ms));
}

}  // namespace
}  // namespace bellhop::test
