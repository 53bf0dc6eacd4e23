#include "rpc/server/builtin_methods.hpp"

#include "rpc/server/server_call.hpp"
#include "rpc/server/server_call_table.hpp"

namespace bellhop::rpc {
namespace {

struct Pong {
  bool ready = true;
};
BOOST_DESCRIBE_STRUCT(Pong, (), (ready))

struct HelloParams {
  std::optional<std::uint64_t> keepalive_ms;
};
BOOST_DESCRIBE_STRUCT(HelloParams, (), (keepalive_ms))

struct Hello : ServerInfo {
  bool authenticated = false;
  std::string nonce;
};
BOOST_DESCRIBE_STRUCT(Hello, (ServerInfo), (authenticated, nonce))

struct AuthResult {
  bool authenticated = true;
};
BOOST_DESCRIBE_STRUCT(AuthResult, (), (authenticated))

Hello hello(json::object given, Call& call) {
  // Only here are unknown params ignored: a later client cannot yet know what this server takes.
  json::object known;
  if (json::value* keepalive = given.if_contains("keepalive_ms")) {
    known["keepalive_ms"] = std::move(*keepalive);
  }
  const auto params = from_params<HelloParams>(known);

  PeerState& state = dynamic_cast<ServerCall&>(call).table().peer_state();
  state.said_hello = true;
  if (params.keepalive_ms) state.keepalive = from_milliseconds(*params.keepalive_ms);
  return {call.server(), state.is_authenticated(), auth::encode_nonce(state.authenticator.nonce())};
}

void authenticate(ServerContext& server, PeerState& state, const auth::Proof& proof) {
  const bool is_new_client = !state.is_authenticated();
  if (const auto refusal = Admission(server).check_room_for_client(); refusal && is_new_client) {
    throw Error(*refusal);
  }
  const std::optional<PublicKey> key = state.authenticator.authenticate(proof);
  if (!key) return;
  if (is_new_client) server.stats.on_authenticate();

  Peer peer = *state.peer;
  peer.allowed_by = "key";
  peer.key_fingerprint = key->fingerprint();
  state.peer = std::make_shared<const Peer>(std::move(peer));
}

/// It decodes its own params, since bad ones end the connection like any other failure.
AuthResult serve_auth(const json::object& given, Call& any_call) {
  auto& call = dynamic_cast<ServerCall&>(any_call);
  ServerCallTable& table = call.table();
  try {
    authenticate(*table.server(), table.peer_state(), from_params<auth::Proof>(given));
  } catch (const Error& error) {
    for (const std::string& warning : table.peer_state().authenticator.warnings()) {
      table.server()->log.write_limited(LogLevel::warning, warning);
    }
    const bool may_retry = error.errc() == Errc::too_many_clients;
    table.fail_connection(call, may_retry ? error : Error(Errc::unauthenticated, error.message()));
  }
  return {};
}

}  // namespace

void add_builtin_methods(Registry& registry) {
  const Traits traits = Traits().essential().pre_auth();
  registry.add("ping", [] { return Pong(); }, traits);
  registry.add("hello", hello, traits);
  registry.add("auth", serve_auth, traits);
}

}  // namespace bellhop::rpc
