#pragma once

#include "harness/folder.hpp"
#include "harness/loop.hpp"
#include "harness/sample_methods.hpp"

#include <bellhop/client.hpp>
#include <bellhop/server.hpp>

namespace bellhop::test {

/// A server and a client of it on one loop, joined by a real socket through the public API.
struct Served {
  explicit Served(const ServerOptions& options = ServerOptions()) { start_server(options); }
  Served(const Served&) = delete;
  Served& operator=(const Served&) = delete;
  ~Served() {
    server.reset();
    loop.settle();
  }

  void start_server(const ServerOptions& options = ServerOptions()) {
    server.emplace(loop.executor(), methods.registry(), options).listen(Listener(path));
  }

  /// Returns once the handler is waiting.
  Pending<json::value> hold(const std::string& name, CallOptions options = CallOptions()) {
    auto call = loop.start(client.call("x.hold", params("text", name), std::move(options)));
    loop.until([&] { return methods.held.contains(name); });
    return call;
  }

  void wait_until_cancelled(const std::string& name) {
    loop.until([&] { return methods.cancelled.contains(name); });
  }

  bool answers_ping() { return loop.wait(client.call("ping")) == params("ready", true); }

  Folder folder;
  std::string path = folder / "a.sock";
  Loop loop;
  SampleMethods methods;
  std::optional<Server> server;
  Client client{loop.executor(), path};
};

}  // namespace bellhop::test
