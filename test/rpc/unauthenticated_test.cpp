#include "harness/proof.hpp"
#include "harness/scripted.hpp"
#include "rpc/server/connection_set.hpp"
#include "rpc/simulated.hpp"

#include <bellhop/client.hpp>
#include <bellhop/server.hpp>

namespace bellhop::test {
namespace {

/// A server that needs a key, and has one place.
struct OnePlace {
  OnePlace() {
    server.emplace(loop.executor(), Registry(), ServerOptions().max_clients(1))
        .listen(Listener(path, ListenOptions().authorized_key(key.public_key())));
  }
  OnePlace(const OnePlace&) = delete;
  OnePlace& operator=(const OnePlace&) = delete;
  ~OnePlace() {
    server.reset();
    loop.settle();
  }

  Folder folder;
  std::string path = folder / "a.sock";
  PrivateKey key = PrivateKey::generate();
  Loop loop;
  std::optional<Server> server;
  Client owner{loop.executor(), path, ConnectOptions().key(key)};
};

TEST_CASE_FIXTURE(OnePlace, "unauthenticated peers keep nobody out, however many") {
  std::vector<ScriptedPeer> unauthenticated_peers;
  for (int count = 0; count < 400; ++count) {
    unauthenticated_peers.push_back(ScriptedPeer::dial(loop, path));
    loop.settle();
  }
  CHECK(loop.wait(owner.call("hello")).at("authenticated") == true);
  CHECK(unauthenticated_peers.front().receive() == nullptr);
  unauthenticated_peers.back().send(request(1, "ping"));
  CHECK(unauthenticated_peers.back().receive() == response(1, params("ready", true)));
}

TEST_CASE_FIXTURE(OnePlace, "a key that comes when the places are taken is told to try again") {
  ScriptedPeer late = ScriptedPeer::dial(loop, path);
  late.send(request(1, "hello"));
  const json::value proof = proof_for(key, late.receive().at("result"));
  loop.wait(owner.connect());
  late.send(request(2, "auth", params("params", proof)));
  CHECK(code_of(late.receive()) == "too_many_clients");
  CHECK(late.receive() == nullptr);
}

TEST_CASE("a flood of unauthenticated peers displaces only its own") {
  bool has_many_names = false;
  SUBCASE("as one user, even if the other came first") {}
  SUBCASE("as many users") { has_many_names = true; }
  const std::uint32_t victim = has_many_names ? 280 : 0;

  SimulatedServer server;
  const auto keys = std::make_shared<auth::AuthorizedKeys>(std::vector<PublicKey>(), std::nullopt);
  rpc::ConnectionSet all;
  std::vector<std::shared_ptr<rpc::ServerConnection>> sessions;
  std::list<FakeLink> links;
  for (std::uint32_t count = 0; count < 300; ++count) {
    Peer peer;
    peer.uid = has_many_names ? 1000 + count : 1000;
    if (count == victim) peer.uid = 0;
    all.add(
        sessions.emplace_back(std::make_shared<rpc::ServerConnection>(server.context, peer, keys)));
    links.emplace_back(server.loop, *sessions.back());
  }
  CHECK(sessions[victim]->is_open());
  CHECK_FALSE(sessions[1]->is_open());
  CHECK(server.context->stats.unauthenticated() <= 256);
}

TEST_CASE("an unauthenticated peer is read only as fast as it reads") {
  SimulatedServer server(ServerOptions(), {}, PrivateKey::generate().public_key());
  std::string hellos;
  for (int id = 0; id < 1000; ++id) hellos += to_wire(request(id, "hello"));
  server.link.feed(hellos);
  CHECK(server.context->stats.counters().calls_total == 1);
  server.link.drain(hellos.size());
  CHECK(server.session.input_space().size() <= 4100);
}

TEST_CASE("past a burst, lines about peers are left out of the log") {
  int lines = 0;
  const auto count = [&](LogLevel /*level*/, std::string_view /*line*/) { ++lines; };
  const SimulatedServer server(ServerOptions().log(count));
  for (int i = 0; i < 100'000; ++i)
    server.context->log.write_limited(LogLevel::warning, "refusing");
  CHECK(lines > 100);
  CHECK(lines < 5000);
}

}  // namespace
}  // namespace bellhop::test
