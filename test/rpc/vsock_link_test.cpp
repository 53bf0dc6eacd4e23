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
