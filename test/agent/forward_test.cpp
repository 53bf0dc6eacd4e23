#include "harness/program.hpp"
#include "harness/scripted.hpp"

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>

namespace bellhop::test {
namespace {

using asio::ip::tcp;

struct Forwarding : RunningAgent {
  std::string read_all(Tunnel& tunnel) {
    std::string all;
    while (const auto bytes = loop.wait(tunnel.read())) all += *bytes;
    return all;
  }

  ScriptedServer server{loop};
};

TEST_CASE_FIXTURE(Forwarding, "a tunnel carries a request, its half-close and the answer") {
  Tunnel tunnel = loop.wait(agent.forward(server.path()));
  ScriptedPeer peer = server.accept();
  const std::string request = noise(2 << 20);
  auto writing = loop.start(tunnel.write(request));
  tunnel.end();
  CHECK((peer.read_all() == request));
  peer.write("answer");
  peer.close();
  CHECK(read_all(tunnel) == "answer");
  CHECK_NOTHROW(loop.wait(tunnel.wait()));
}

TEST_CASE_FIXTURE(Forwarding, "the guest's server may close its side first") {
  Tunnel tunnel = loop.wait(agent.forward(server.path()));
  ScriptedPeer peer = server.accept();
  peer.write("greeting");
  peer.half_close();
  CHECK(read_all(tunnel) == "greeting");
  loop.wait(tunnel.write("still open"));
  tunnel.end();
  loop.wait(tunnel.wait());
  CHECK(peer.read_all() == "still open");
}

TEST_CASE_FIXTURE(Forwarding, "an early answer arrives, although its server took no more") {
  Tunnel tunnel = loop.wait(agent.forward(server.path()));
  ScriptedPeer peer = server.accept();
  peer.write("too large");
  peer.close();
  loop.start(tunnel.write(noise(1 << 20)));
  CHECK(loop.wait(tunnel.read()) == "too large");
  CHECK(loop.failure(tunnel.wait()).errno_name() == "EPIPE");
}

TEST_CASE_FIXTURE(Forwarding, "on a port, a broken connection does not pass for a finished one") {
  tcp::acceptor acceptor(loop.executor(), {asio::ip::address_v4::loopback(), 0});
  Tunnel tunnel = loop.wait(agent.forward(acceptor.local_endpoint().port()));
  tcp::socket peer = acceptor.accept();
  SUBCASE("to the caller") {
    peer.set_option(asio::socket_base::linger(true, 0));
    peer.close();
    CHECK(loop.failure(tunnel.read()).errno_name() == "ECONNRESET");
  }
  SUBCASE("to the server") {
    tunnel.cancel();
    loop.settle();
    std::string byte(1, '\0');
    boost::system::error_code error;
    peer.read_some(asio::buffer(byte), error);
    CHECK(error == asio::error::connection_reset);
  }
}

TEST_CASE_FIXTURE(Forwarding, "a target that cannot be reached is named") {
  const tcp::socket closed(loop.executor(), {asio::ip::address_v4::loopback(), 0});
  const std::uint16_t port = closed.local_endpoint().port();
  CHECK(loop.failure(agent.forward(port)).message() ==
        "connect to port " + std::to_string(port) + " of the guest: connection refused");
  CHECK(loop.failure(agent.forward(home / "gone")).message() == Contains("/gone: no such file"));
  CHECK(loop.failure(agent.forward("relative")).field() == "path");
  CHECK(loop.failure(agent.forward("/" + std::string(108, 'x'))).field() == "path");
  for (const json::object& wrong : {json::object(), params("port", 0), params("port", 65536),
                                    params("port", port, "path", "/a")}) {
    CHECK(loop.failure(agent.open("forward", wrong)).field() == "port");
  }
}

TEST_CASE("forward is a group of its own") {
  RunningAgent guest({"--disable", "forward"});
  CHECK(guest.loop.failure(guest.agent.forward(guest.socket)).name() == "unknown_method");
}

TEST_CASE_FIXTURE(Forwarding, "a server with a full backlog is waited for, and delays no other") {
  asio::local::stream_protocol::acceptor slow(loop.executor(), home / "slow.sock");
  slow.listen(0);
  std::vector<Pending<Tunnel>> waiting;
  waiting.reserve(10);
  for (int i = 0; i < 10; ++i) waiting.push_back(loop.start(agent.forward(home / "slow.sock")));
  CHECK_NOTHROW(loop.wait(agent.forward(server.path())));
  slow.listen(10);
  for (Pending<Tunnel>& each : waiting) CHECK_NOTHROW(each.get());
}

}  // namespace
}  // namespace bellhop::test
