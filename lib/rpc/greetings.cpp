#include "rpc/greetings.hpp"

#include "rpc/server_call.hpp"
#include "rpc/server_session.hpp"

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
  if (params.keepalive_ms) session.expect_keepalive(from_milliseconds(*params.keepalive_ms));
  return {call.server(), session.is_authenticated()};
}

}  // namespace

void add_greetings(Registry& registry) {
  const Traits traits = Traits().essential().pre_auth();
  registry.add("ping", [] { return Pong(); }, traits);
  registry.add("hello", hello, traits);
}

}  // namespace bellhop::rpc
