#include "harness/sample_methods.hpp"
#include "harness/scripted.hpp"
#include "harness/socket_pair.hpp"

#include <bellhop/local_client.hpp>

namespace bellhop::test {
namespace {

/// Writes down each call's start and end.
struct CallLog {
  OnCallEnd note(const std::string& who, std::string_view method) {
    text += who + ":" + std::string(method) + " ";
    return [this, who](const Error* error) {
      text += who + ":" + (error != nullptr ? error->name() : "ok") + " ";
    };
  }
  ClientInterceptor at_client(const std::string& who) {
    return [this, who](std::string_view method, Metadata& /*all*/) { return note(who, method); };
  }
  ServerInterceptor at_server(const std::string& who) {
    return [this, who](Call& call) { return note(who, call.method()); };
  }
  std::string take() { return std::exchange(text, ""); }

  std::string text;
};

Registry metadata_mirror() {
  Registry registry;
  registry.add("x.metadata", [](Call& call) {
    return std::map<std::string, std::string>(call.metadata().begin(), call.metadata().end());
  });
  return registry;
}

TEST_CASE("interceptors nest, and hear how each call ended") {
  CallLog log;
  SampleMethods methods;
  Registry registry = methods.registry();
  registry.intercept(log.at_server("s1"));
  registry.intercept(log.at_server("s2"));
  SocketPairServer both(
      std::move(registry),
      ConnectOptions().intercept(log.at_client("c1")).intercept(log.at_client("c2")));

  both.loop.wait(both.client.call("x.echo", params("text", "")));
  CHECK(log.take() == "c1:x.echo c2:x.echo s1:x.echo s2:x.echo s2:ok s1:ok c2:ok c1:ok ");

  both.loop.failure(both.client.call("x.echo"));
  CHECK(log.take() == Contains("s2:invalid_params s1:invalid_params c2:invalid_params c1:invalid"));

  ClientStream stream = both.loop.wait(both.client.open("x.copy"));
  CHECK(log.take() == "c1:x.copy c2:x.copy s1:x.copy s2:x.copy ");
  stream.cancel();
  both.loop.wait(both.client.call("ping"));
  const std::string ends = log.take();
  CHECK(ends == Contains("c2:cancelled c1:cancelled "));
  CHECK(ends == Contains("s2:cancelled s1:cancelled "));
  CHECK(ends.find("s1:ping") == std::string::npos);
}

TEST_CASE("an interceptor that throws fails the call, and no handler runs") {
  CallLog log;
  SampleMethods methods;
  Registry registry = methods.registry();
  ConnectOptions options;
  SUBCASE("on the server") {
    registry.intercept(log.at_server("outer"));
    registry.intercept([](Call& /*call*/) -> OnCallEnd { throw Error("x.denied", "no"); });
  }
  SUBCASE("on the client") {
    options.intercept(log.at_client("outer"));
    options.intercept(
        [](auto /*method*/, auto& /*all*/) -> OnCallEnd { throw Error("x.denied", "no"); });
  }
  SocketPairServer both(std::move(registry), options);
  CHECK(both.loop.failure(both.client.call("x.echo", params("text", "a"))).name() == "x.denied");
  CHECK(log.take() == "outer:x.echo outer:x.denied ");
  CHECK(methods.echoed.empty());
}

TEST_CASE("metadata from the options and from an interceptor reaches the handler") {
  SocketPairServer both(metadata_mirror(),
                        ConnectOptions().intercept([](auto /*method*/, Metadata& metadata) {
                          metadata["traceparent"] = "00-ab";
                          return OnCallEnd();
                        }));
  const CallOptions options = CallOptions().metadata("tenant", "\"é\"");
  CHECK(both.loop.wait(both.client.call("x.metadata", options)) ==
        params("tenant", "\"é\"", "traceparent", "00-ab"));
  CHECK(both.loop.wait(both.client.call("x.metadata")) == params("traceparent", "00-ab"));

  const LocalClient local(both.loop.executor(), metadata_mirror());
  CHECK(both.loop.wait(local.call("x.metadata", json::object(), options)) ==
        params("tenant", "\"é\""));
}

TEST_CASE("metadata past its limits is not sent, and harms no other call") {
  SocketPairServer both(metadata_mirror());
  CallOptions options;
  SUBCASE("too long") { options.metadata("a", std::string(limits::max_metadata_bytes, 'x')); }
  SUBCASE("not UTF-8") { options.metadata("a", "\xff"); }
  SUBCASE("too many") {
    for (std::size_t count = 0; count <= limits::max_metadata_entries; ++count) {
      options.metadata(std::to_string(count), "");
    }
  }
  CHECK(both.loop.failure(both.client.call("x.metadata", options)).delivery() ==
        Delivery::not_sent);
  CHECK(both.loop.wait(both.client.call("x.metadata")) == json::object());
}

TEST_CASE("a server refuses metadata that is past its limits, or not text") {
  Loop loop;
  SocketPair sockets(loop);
  auto serving = loop.start(serve(Transport(std::move(sockets.far)), metadata_mirror()));
  ScriptedPeer peer(loop, std::move(sockets.near));
  json::object metadata;
  SUBCASE("a number") { metadata["a"] = 1; }
  SUBCASE("too long") { metadata["a"] = std::string(limits::max_metadata_bytes, 'x'); }
  peer.send(request(1, "x.metadata", params("metadata", metadata)));
  CHECK(code_of(peer.receive()) == "malformed");
  peer.close();
  serving.get();
}

TEST_CASE("a call with metadata to a server that would drop it fails, and says so") {
  Loop loop;
  ScriptedServer server(loop);
  const Client client(loop.executor(), server.path());
  auto call = loop.start(client.call("x.metadata", CallOptions().metadata("a", "b")));
  ScriptedPeer peer = server.accept();
  peer.greet({"x.metadata"});
  const Error error = call.failure();
  CHECK(error.name() == "unsupported");
  CHECK(error.message() == Contains("metadata"));
  CHECK(error.delivery() == Delivery::not_sent);
}

}  // namespace

}  // namespace bellhop::test
