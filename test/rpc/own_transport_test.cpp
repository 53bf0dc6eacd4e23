#include "harness/sample_methods.hpp"
#include "harness/scripted.hpp"
#include "harness/socket_pair.hpp"
#include "os/posix.hpp"

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>

#include <fcntl.h>

namespace bellhop::test {
namespace {

/// A stream that is not a socket to the library, and moves only a few bytes at a time.
template <class Inner>
class NarrowStream {
 public:
  explicit NarrowStream(Inner socket) : socket_(std::move(socket)) {}

  template <class Handler>
  void async_read_some(asio::mutable_buffer buffer, Handler handler) {
    socket_.async_read_some(asio::buffer(buffer, 1000), std::move(handler));
  }
  template <class Buffers, class Handler>
  void async_write_some(const Buffers& buffers, Handler handler) {
    socket_.async_write_some(asio::buffer(*asio::buffer_sequence_begin(buffers), 777),
                             std::move(handler));
  }
  Inner& next_layer() { return socket_; }

 private:
  Inner socket_;
};

struct TransportPair {
  Transport near;
  Transport far;
};

TransportPair two_sockets(Loop& loop) {
  SocketPair pair(loop);
  return {Transport(std::move(pair.near)), Transport::from_descriptor(pair.far.release())};
}

TransportPair two_streams(Loop& loop) {
  SocketPair pair(loop);
  return {Transport(NarrowStream(std::move(pair.near))),
          Transport(NarrowStream(std::move(pair.far)))};
}

TransportPair two_pipes(Loop& /*loop*/) {
  std::array<int, 2> up{};
  std::array<int, 2> down{};
  checked(::pipe2(up.data(), O_CLOEXEC), "make a pipe");
  checked(::pipe2(down.data(), O_CLOEXEC), "make a pipe");
  return {Transport::from_descriptors(down[0], up[1]), Transport::from_descriptors(up[0], down[1])};
}

TransportPair two_tcp_sockets(Loop& loop) {
  asio::ip::tcp::acceptor acceptor(loop.executor(), {asio::ip::address_v4::loopback(), 0});
  asio::ip::tcp::socket near(loop.executor());
  near.connect(acceptor.local_endpoint());
  return {Transport(std::move(near)), Transport(acceptor.accept())};
}

/// Runs the test case once for each kind of transport.
TransportPair each_transport(Loop& loop) {
  TransportPair (*make)(Loop&) = &two_sockets;
  SUBCASE("over a socket pair") {}
  SUBCASE("over streams") { make = &two_streams; }
  SUBCASE("over pipes") { make = &two_pipes; }
  return make(loop);
}

struct OwnTransport {
  OwnTransport() = default;
  OwnTransport(const OwnTransport&) = delete;
  OwnTransport& operator=(const OwnTransport&) = delete;
  ~OwnTransport() { loop.settle(); }

  Pending<void> serve_on(Transport transport, const ListenOptions& access = ListenOptions()) {
    return loop.start(serve(std::move(transport), methods.registry(), ServerOptions(), access));
  }

  Loop loop;
  SampleMethods methods;
};

TEST_CASE_FIXTURE(OwnTransport, "a transport carries calls and streams until the client closes") {
  auto [near, far] = each_transport(loop);
  auto serving = serve_on(std::move(far));
  const Client client(loop.executor(), std::move(near));

  const std::string bytes = noise(1 << 20);
  CHECK((loop.wait(client.call<Reply>("x.mirror", CallOptions().body(bytes))).body == bytes));
  ClientStream stream = loop.wait(client.open("x.copy"));
  loop.wait(stream.write("in", "abc"));
  CHECK(loop.wait(stream.read()).value().bytes == "abc");

  auto held = loop.start(client.call("x.hold", params("text", "held")));
  loop.until([&] { return methods.held.contains("held"); });
  client.close();
  CHECK(held.failure().name() == "closed");
  CHECK_NOTHROW(serving.get());
  CHECK(methods.cancelled.contains("held"));
}

TEST_CASE_FIXTURE(OwnTransport, "once a transport has ended, calls fail and nothing is dialled") {
  auto [near, far] = each_transport(loop);
  auto serving = serve_on(std::move(far));
  const Client client(loop.executor(), std::move(near));
  auto held = loop.start(client.call("x.hold", params("text", "held")));
  loop.until([&] { return methods.held.contains("held"); });

  serving.cancel();
  loop.until([&] { return serving.done() && held.done(); });
  loop.until([&] { return loop.failure(client.call("ping")).name() == "unreachable"; });
  CHECK(loop.failure(client.connect()).name() == "unreachable");
}

TEST_CASE_FIXTURE(OwnTransport, "a peer that has already gone raises no SIGPIPE") {
  auto [near, far] = each_transport(loop);
  {
    const Transport dropped = std::move(far);
  }
  const Client client(loop.executor(), std::move(near));
  CHECK(loop.failure(client.call("ping")).delivery() == Delivery::not_sent);
}

TEST_CASE_FIXTURE(OwnTransport, "an Asio descriptor whose peer has gone raises no SIGPIPE") {
  SocketPair pair(loop);
  pair.far.close();
  asio::posix::stream_descriptor stream(loop.executor(), pair.near.release());
  const Client client(loop.executor(), Transport(std::move(stream)));
  CHECK(loop.failure(client.call("ping")).delivery() == Delivery::not_sent);
}

TEST_CASE_FIXTURE(OwnTransport,
                  "the handshake needs no call, and a later call learns why it failed") {
  SocketPair pair(loop);
  const Client client(loop.executor(), Transport(std::move(pair.near)));
  ScriptedPeer server(loop, std::move(pair.far));
  const json::value hello = server.receive();
  CHECK(hello.at("method") == "hello");
  server.send(refusal(hello.at("id"), "unauthenticated", "go away"));
  CHECK(server.receive() == nullptr);
  CHECK(loop.failure(client.call("ping")).message() == Contains("go away"));
}

TEST_CASE_FIXTURE(OwnTransport, "a key is proved over a transport") {
  const PrivateKey key = PrivateKey::generate();
  const auto echo_with = [&](const PrivateKey& offered) {
    auto [near, far] = two_streams(loop);
    auto serving = serve_on(std::move(far), ListenOptions().authorized_key(key.public_key()));
    const Client client(loop.executor(), std::move(near), ConnectOptions().key(offered));
    auto call = loop.start(client.call("x.echo", params("text", "hi")));
    loop.until([&] { return call.done(); });
    client.close();
    serving.get();
    return call;
  };
  CHECK(echo_with(key).get() == params("text", "hi"));
  CHECK(echo_with(PrivateKey::generate()).failure().name() == "unauthenticated");
}

TEST_CASE_FIXTURE(OwnTransport, "a network socket is served only with keys or no_auth") {
  const auto refusal = [&](Transport transport) {
    return serve_on(std::move(transport)).failure().message();
  };
  CHECK(refusal(two_tcp_sockets(loop).far) == Contains("no_auth"));
  const int as_inetd_gives = two_tcp_sockets(loop).far.release_socket();
  CHECK(refusal(Transport::from_descriptors(as_inetd_gives, ::dup(as_inetd_gives))) ==
        Contains("no_auth"));
  asio::ip::tcp::socket wrapped(loop.executor(), asio::ip::tcp::v4(),
                                two_tcp_sockets(loop).far.release_socket());
  CHECK(refusal(Transport(NarrowStream(std::move(wrapped)))) == Contains("no_auth"));

  auto [near, far] = two_tcp_sockets(loop);
  auto serving = serve_on(std::move(far), ListenOptions().no_auth());
  const Client client(loop.executor(), std::move(near));
  CHECK(loop.wait(client.call("ping")) == params("ready", true));
  client.close();
  serving.get();
}

}  // namespace

}  // namespace bellhop::test
