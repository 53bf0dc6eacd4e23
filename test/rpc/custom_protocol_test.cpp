#include "harness/sample_methods.hpp"
#include "harness/scripted.hpp"
#include "harness/socket_pair.hpp"

#include <bellhop/custom_protocol.hpp>

namespace bellhop::test {
namespace {

/// Each frame is "say " and a text. The answer is what `x.echo` gives, or its error's code.
asio::awaitable<void> say_protocol(std::shared_ptr<CustomConnection> connection) {
  for (;;) {
    const CustomConnection::Input input = co_await connection->read_frame();
    const Text request{input.bytes.substr(4)};
    std::string answer;
    try {
      answer = (co_await connection->client().call<Text>("x.echo", request)).text;
    } catch (const Error& error) {
      answer = error.name();
    }
    connection->write(answer + '\n', {});
    co_await connection->wait_for_room();
  }
}

CustomProtocol detect_say(std::string_view first_frame) {
  return first_frame.starts_with("say ") ? &say_protocol : nullptr;
}

std::string answer_to(const std::string& first_frame, const ListenOptions& access) {
  Loop loop;
  SampleMethods methods;
  SocketPair sockets(loop);
  auto serving = loop.start(serve(Transport(std::move(sockets.far)), methods.registry(),
                                  ServerOptions().custom_protocol(&detect_say), access));
  ScriptedPeer peer(loop, std::move(sockets.near));
  peer.write(frame(first_frame));
  std::string answer = peer.read();
  peer.close();
  serving.get();
  return answer;
}

TEST_CASE("a custom protocol reaches the methods, under the same rules of access") {
  CHECK(answer_to("say hello", ListenOptions()) == "hello\n");
  CHECK(answer_to("sing hello", ListenOptions()) == Contains("malformed"));
  const PublicKey key = PrivateKey::generate().public_key();
  CHECK(answer_to("say hello", ListenOptions().authorized_key(key)) == "unauthenticated\n");
}

}  // namespace

}  // namespace bellhop::test
