#include "harness/proof.hpp"
#include "rpc/simulated.hpp"

namespace bellhop::test {
namespace {

struct Challenged {
  json::value try_key(const json::value& proof) {
    return server.ask(request(2, "auth", params("params", proof)));
  }

  PrivateKey key = PrivateKey::generate();
  SimulatedServer server{ServerOptions(), {}, key.public_key()};
  json::value hello = server.ask(request(1, "hello")).at("result");
};

TEST_CASE_FIXTURE(Challenged, "a proof opens the connection, and lifts its limits") {
  CHECK(hello.at("authenticated") == false);
  CHECK(server.ask(request(1, "hello")).at("result").at("nonce") == hello.at("nonce"));
  CHECK(try_key(proof_for(key, hello)) == response(2, params("authenticated", true)));
  CHECK(server.session.peer_state()->peer->allowed_by == "key");
  CHECK(server.session.peer_state()->peer->key_fingerprint == key.public_key().fingerprint());

  const json::object large = params("params", params("text", std::string(100'000, 'x')));
  CHECK(server.ask(request(3, "x.echo", large)).at("ok") == true);
}

TEST_CASE_FIXTURE(Challenged, "any failure of auth ends the connection, and says why") {
  json::value proof = proof_for(key, hello);
  std::string reason;
  SUBCASE("an unlisted key") {
    const PrivateKey unauthenticated = PrivateKey::generate();
    proof = proof_for(unauthenticated, hello);
    reason = unauthenticated.public_key().fingerprint() + " is not authorized";
  }
  SUBCASE("a replay from another connection") {
    proof = proof_for(key, SimulatedServer().ask(request(1, "hello")).at("result"));
    reason = "the signature is not";
  }
  SUBCASE("a short signature") {
    proof.at("signature") = "AAAA";
    reason = "`signature` must be 64 bytes";
  }
  SUBCASE("a missing param") {
    proof.as_object().erase("key");
    reason = "`key` is missing";
  }
  SUBCASE("a second try") {
    try_key(proof);
    reason = "one `auth`";
  }

  // What follows it in the same read must not run.
  server.link.feed(to_wire(request(2, "auth", params("params", proof))) +
                   to_wire(request(3, "ping")));
  const json::value answer = server.link.receive();
  CHECK(answer.at("id") == 2);
  CHECK(code_of(answer) == "unauthenticated");
  CHECK(answer.at("error").at("message").as_string() == Contains(reason));
  CHECK(server.link.closed());
  CHECK(server.context->stats.counters().errors_total == 1);
}

TEST_CASE_FIXTURE(Challenged, "auth needs a hello before it, and fails loudly even one-way") {
  SimulatedServer fresh(ServerOptions(), {}, key.public_key());
  json::value one_way = request(1, "auth", params("params", proof_for(key, hello)));
  one_way.as_object().erase("id");
  const json::value answer = fresh.ask(one_way);
  CHECK(answer.at("id") == nullptr);
  CHECK(code_of(answer) == "unauthenticated");
  CHECK(fresh.link.closed());
}

TEST_CASE("without keys, auth succeeds and proves nothing") {
  SimulatedServer server;
  const json::object proof = params("params", params("key", "", "signature", ""));
  CHECK(server.ask(request(1, "auth", proof)).at("ok") == true);
  CHECK_FALSE(server.session.peer_state()->peer->key_fingerprint);
}

}  // namespace
}  // namespace bellhop::test
