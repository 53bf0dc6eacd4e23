#pragma once

#include "harness/program.hpp"
#include "harness/scripted.hpp"

namespace bellhop::test {

/// A host that speaks the `op` or the `t` envelope. Its messages go as they are given.
class CompatHost {
 public:
  explicit CompatHost(ScriptedPeer peer) : peer_(std::move(peer)) {}
  explicit CompatHost(RunningAgent& to) : peer_(ScriptedPeer::dial(to.loop, to.socket)) {}

  ScriptedPeer& peer() { return peer_; }

  void send(const json::value& message, std::string_view payload = {});

  /// The next message, or null once the agent has hung up.
  json::value receive();

  json::value ask(const json::value& message, std::string_view payload = {}) {
    send(message, payload);
    return receive();
  }

  /// Gives fewer only if the agent has hung up.
  std::string take(std::size_t bytes);

 private:
  ScriptedPeer peer_;
  std::string received_;
};

/// An agent that needs a key, and is ready.
struct KeyedAgent {
  KeyedAgent() { loop.wait(connect(socket, ConnectOptions().key(key))); }

  CompatHost dial() { return CompatHost(ScriptedPeer::dial(loop, socket)); }

  Folder home;
  std::string socket = home / "agent.sock";
  PrivateKey key = PrivateKey::generate();
  Program program{{BELLHOP_AGENT, "--listen", socket, "--authorized-key", key.public_key().word()}};
  Loop loop;
};

json::value op(std::string_view method, json::object fields = {});
json::value t(std::string_view kind, json::object fields = {});

}  // namespace bellhop::test
