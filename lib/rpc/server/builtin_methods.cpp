#include "rpc/server/builtin_methods.hpp"

#include "rpc/server/server_call.hpp"
#include "rpc/server/server_session.hpp"

#include <algorithm>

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

Hello hello(json::object given, Call& call) {
  // Unknown params are ignored here alone: a later client cannot yet know what this server takes.
  json::object known;
  if (json::value* keepalive = given.if_contains("keepalive_ms")) {
    known["keepalive_ms"] = std::move(*keepalive);
  }
  const auto params = from_params<HelloParams>(known);

  ServerSession& session = dynamic_cast<ServerCall&>(call).session();
  session.on_hello(params.keepalive_ms ? std::optional(from_milliseconds(*params.keepalive_ms))
                                       : std::nullopt);
  return {call.server(), session.gate().is_open(), auth::encode_nonce(session.gate().nonce())};
}

struct Admitted {
  bool authenticated = true;
};
BOOST_DESCRIBE_STRUCT(Admitted, (), (authenticated))

/// It reads its own params, since bad ones spend the peer's one try like any other failure.
Admitted authenticate(const json::object& given, Call& any_call) {
  auto& call = dynamic_cast<ServerCall&>(any_call);
  ServerSession& session = call.session();
  try {
    session.authenticate(from_params<auth::Proof>(given));
  } catch (const Error& error) {
    for (const std::string& warning : session.gate().warnings()) {
      session.dispatcher()->log_of_peer(LogLevel::warning, warning);
    }
    const bool may_retry = error.errc() == Errc::too_many_clients;
    session.expel(call, may_retry ? error : Error(Errc::unauthenticated, error.message()));
  }
  return {};
}

}  // namespace

void add_greetings(Registry& registry) {
  const Traits traits = Traits().essential().pre_auth();
  registry.add("ping", [] { return Pong(); }, traits);
  registry.add("hello", hello, traits);
  // A program may have an `auth` of its own. Then no key can be proved, which fails closed.
  if (std::ranges::count(registry.names(), "auth") == 0) registry.add("auth", authenticate, traits);
}

}  // namespace bellhop::rpc
