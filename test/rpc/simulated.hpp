#pragma once

#include "harness/fake_link.hpp"
#include "harness/sample_methods.hpp"
#include "rpc/client/client_session.hpp"
#include "rpc/server/server_connection.hpp"

namespace bellhop::test {

/// A server's end of one connection, on a fake link. It must give all its memory back in the end.
struct SimulatedServer {
  using Prepare = std::function<void(Registry&)>;

  explicit SimulatedServer(const ServerOptions& options = ServerOptions(),
                           const Prepare& prepare = {}, const std::optional<PublicKey>& key = {});
  explicit SimulatedServer(const Prepare& prepare) : SimulatedServer(ServerOptions(), prepare) {}
  SimulatedServer(const SimulatedServer&) = delete;
  SimulatedServer& operator=(const SimulatedServer&) = delete;
  ~SimulatedServer();

  json::value ask(const json::value& message);
  void hold(const json::value& id, const std::string& name, json::object more = {});
  void release(const std::string& name);
  bool answers_ping();

  Loop loop;
  SampleMethods methods;
  std::shared_ptr<rpc::ServerContext> context;
  rpc::ServerConnection session;
  FakeLink link{loop, session};
};

/// A client's end of one connection, on a fake link.
struct SimulatedClient {
  /// A call, and all that its caller has been told.
  struct Caller {
    std::shared_ptr<rpc::ClientCall> call;
    int completions = 0;
    Reply reply;
    std::optional<Error> failure;

    std::string code() const { return failure ? failure->name() : "no failure"; }
  };

  explicit SimulatedClient(const ConnectOptions& options = ConnectOptions(),
                           bool crosses_vsock = false);

  /// Answers `hello`, as a server with the methods "m" and "ping".
  void greet();

  /// Ids count up from 1.
  const Caller& start(rpc::RequestKind kind, std::string method, CallOptions options = {},
                      json::value params = json::object());
  const Caller& call(CallOptions options = {});

  /// Starts a stream, and has the server open it.
  const Caller& open(std::size_t window, std::optional<std::uint64_t> credit = {});

  Pending<std::optional<Chunk>> read(const Caller& stream);
  Pending<void> write(const Caller& stream, std::string channel, std::string bytes);

  Loop loop;
  std::list<Caller> callers;
  std::optional<Error> end;
  rpc::ClientSession session;
  FakeLink link;
};

}  // namespace bellhop::test
