#include "harness/proof.hpp"
#include "harness/scripted.hpp"
#include "support/wakeup.hpp"

#include <bellhop/client.hpp>
#include <bellhop/server.hpp>

namespace bellhop::test {
namespace {

/// A key elsewhere, which answers when the test lets it.
struct RemoteSigner final : Signer {
  explicit RemoteSigner(PrivateKey held) : key(std::move(held)) {}

  PublicKey public_key() const override { return key.public_key(); }

  asio::awaitable<Signature> sign(std::string message) override {
    ++asked;
    if (waits) co_await permission.wait();
    if (broken) throw std::runtime_error("the vault is sealed");
    co_return co_await key.sign(std::move(message));
  }

  PrivateKey key;
  Wakeup permission;
  int asked = 0;
  bool waits = false;
  bool broken = false;
};

struct Locked {
  Locked() { start(); }
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  ~Locked() {
    server.reset();
    loop.settle();
  }

  void start() {
    Registry registry;
    registry.add("who", [](Call& call) { return call.peer(); });
    registry.add("x.public", [] {}, Traits().pre_auth());
    registry.add(
        "rekey", [this](Call& call) { server->replace_keys({next.public_key()}, call); },
        Traits().pre_auth());
    server.emplace(loop.executor(), std::move(registry))
        .listen(Listener(path, ListenOptions().authorized_key(key.public_key())));
  }

  Client client_with(const ConnectOptions& options) { return {loop.executor(), path, options}; }

  std::string key_of(const Client& client) {
    return loop.wait(client.call<Peer>("who")).key_fingerprint.value();
  }

  Folder folder;
  std::string path = folder / "a.sock";
  PrivateKey key = PrivateKey::generate();
  PrivateKey next = PrivateKey::generate();
  Loop loop;
  std::optional<Server> server;
  std::shared_ptr<RemoteSigner> right = std::make_shared<RemoteSigner>(key);
  std::shared_ptr<RemoteSigner> wrong = std::make_shared<RemoteSigner>(next);
};

TEST_CASE_FIXTURE(Locked, "each key is tried, and the one that worked goes first next time") {
  const Client client = client_with(ConnectOptions().key(wrong).key(right));
  CHECK(key_of(client) == key.public_key().fingerprint());

  server.reset();
  loop.settle();
  start();
  loop.wait(client.connect());
  CHECK(key_of(client) == key.public_key().fingerprint());
  CHECK(wrong->asked == 1);
  CHECK(right->asked == 2);
}

TEST_CASE_FIXTURE(Locked, "when no key works, connect names the step and every reason") {
  right->broken = true;
  const Client client = client_with(ConnectOptions().key(wrong).key(right).timeout(0s));
  const Error error = loop.failure(client.connect());
  CHECK(error.name() == "unauthenticated");
  CHECK(error.delivery() == Delivery::not_sent);
  CHECK(error.message() == "unix:" + path + ": the auth step failed: the key " +
                               next.public_key().fingerprint() +
                               " is not authorized; the signer failed: the vault is sealed");
  right->broken = false;
  CHECK_NOTHROW(key_of(client));
}

TEST_CASE_FIXTURE(Locked, "without a key, only what needs none is sent") {
  const Client client = client_with(
      ConnectOptions().needs_key([](std::string_view method) { return method == "who"; }));
  CHECK(loop.failure(client.connect()).message() ==
        Contains("auth step failed: a key is required"));
  const Error error = loop.failure(client.call("who"));
  CHECK(error.name() == "unauthenticated");
  CHECK(error.delivery() == Delivery::not_sent);
  CHECK_NOTHROW(loop.wait(client.call("ping")));
  CHECK_NOTHROW(loop.wait(client.call("x.public")));
}

TEST_CASE_FIXTURE(Locked, "a slow signer holds calls, and its late answer harms nothing") {
  right->waits = true;
  const Client client = client_with(ConnectOptions().key(right));
  auto call = loop.start(client.call("who"));
  loop.until([&] { return right->asked == 1; });
  CHECK_FALSE(call.done());
  SUBCASE("in time") {
    right->permission.notify();
    CHECK(call.get().at("allowed_by") == "key");
  }
  SUBCASE("too late") {
    call.cancel();
    CHECK(call.failure().delivery() == Delivery::not_sent);
    right->waits = false;
    right->permission.notify();
    CHECK_NOTHROW(key_of(client));
  }
}

TEST_CASE_FIXTURE(Locked, "new keys replace the old, and close every other connection") {
  const Client caller = client_with(ConnectOptions().key(key));
  const Client follower = client_with(ConnectOptions().key(key).key(next));
  ScriptedPeer unauthenticated = ScriptedPeer::dial(loop, path);
  key_of(follower);

  loop.wait(caller.call("rekey"));
  CHECK(unauthenticated.receive() == nullptr);
  loop.settle();
  CHECK(key_of(caller) == key.public_key().fingerprint());
  CHECK(key_of(follower) == next.public_key().fingerprint());
  CHECK(loop.failure(client_with(ConnectOptions().key(key)).connect()).name() == "unauthenticated");

  server->listen(Listener(folder / "later.sock"));
  CHECK(loop.failure(Client(loop.executor(), folder / "later.sock").connect()).name() ==
        "unauthenticated");
}

TEST_CASE_FIXTURE(Locked, "a guest cannot have the key sign anything but a nonce") {
  ScriptedServer guest(loop);
  auto connecting =
      loop.start(Client(loop.executor(), guest.path(), ConnectOptions().key(right)).connect());
  ScriptedPeer peer = guest.accept();
  peer.answer(hello_result({}, "cGF5IG1l"));
  CHECK(connecting.failure().name() == "bad_reply");
  CHECK(right->asked == 0);
}

TEST_CASE_FIXTURE(Locked, "a server that asks for no key is sent none") {
  ScriptedServer guest(loop);
  const Client client(loop.executor(), guest.path(), ConnectOptions().key(right));
  auto call = loop.start(client.call("m"));
  ScriptedPeer peer = guest.accept();
  peer.answer(hello_result({"m"}));
  CHECK(peer.receive().at("method") == "m");
  CHECK(right->asked == 0);
}

TEST_CASE_FIXTURE(Locked, "replaced keys open nothing, even for the peer that is spared") {
  ScriptedPeer peer = ScriptedPeer::dial(loop, path);
  peer.send(request(1, "hello"));
  const json::value proof = proof_for(key, peer.receive().at("result"));
  peer.send(request(2, "rekey"));
  peer.receive();
  peer.send(request(3, "auth", params("params", proof)));
  CHECK(code_of(peer.receive()) == "unauthenticated");
  CHECK(failure_of([&] { server->replace_keys({}); }).name() == "invalid_params");
}

TEST_CASE_FIXTURE(Locked, "a guest that hangs up on each challenge keeps one signature busy") {
  ScriptedServer guest(loop);
  const auto challenge = [&] {
    ScriptedPeer peer = guest.accept();
    peer.answer(hello_result({}, auth::encode_nonce({})));
    return peer;
  };
  wrong->waits = true;
  ConnectOptions options = ConnectOptions().key(wrong);
  bool has_spare_key = false;
  SUBCASE("with one key") {}
  SUBCASE("and the next key is tried") {
    options.key(right);
    has_spare_key = true;
  }
  const Client client(loop.executor(), guest.path(), options);
  auto connecting = loop.start(client.connect());
  for (int round = 0; round < 3; ++round) challenge();
  ScriptedPeer last = challenge();
  loop.settle();
  CHECK(wrong->asked == 1);

  wrong->waits = false;
  wrong->permission.notify();
  CHECK(last.answer(json::object()).at("method") == "auth");
  CHECK_NOTHROW(connecting.get());
  CHECK(wrong->asked == (has_spare_key ? 1 : 2));
}

TEST_CASE_FIXTURE(Locked, "without a key or a policy, the server refuses the call") {
  CHECK(loop.failure(client_with(ConnectOptions()).call("who")).name() == "unauthenticated");
}

TEST_CASE("a server's own method cannot take the place of auth") {
  Loop loop;
  Registry registry;
  registry.add("auth", [] {});
  CHECK(failure_of([&] { return Server(loop.executor(), registry); }).name() == "already_exists");
}

}  // namespace
}  // namespace bellhop::test
