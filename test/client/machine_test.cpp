#include "harness/program.hpp"
#include "harness/scripted.hpp"
#include "support/encoding.hpp"

// What the client sends. A real agent gets these calls only in the vm suite.
namespace bellhop::test {
namespace {

struct ScriptedMachine {
  ScriptedPeer greet() {
    ScriptedPeer peer = socket.accept();
    peer.greet({"ping", "status", "machine.restored", "machine.shutdown"});
    return peer;
  }

  Program bellhop(Words words) const {
    words.insert(words.begin(), {BELLHOP_COMMAND, "-c", socket.path()});
    return Program(words);
  }

  static std::int64_t now_ns() {
    return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  }

  Loop loop;
  ScriptedServer socket{loop};
  Agent agent{loop.executor(), socket.path()};
};

TEST_CASE_FIXTURE(ScriptedMachine, "restored reads the time once connected, with new entropy") {
  auto call = loop.start(agent.restored());
  ScriptedPeer peer = greet();
  const std::int64_t connected = now_ns();
  peer.answer(json::object());
  const json::value first = peer.answer(json::object()).at("params");
  call.get();
  CHECK(first.as_object().size() == 2);
  CHECK(first.at("time_ns").as_int64() >= connected);
  CHECK(first.at("time_ns").as_int64() <= now_ns());
  CHECK(from_base64(first.at("entropy").as_string())->size() >= 32);

  call = loop.start(agent.restored());
  peer.answer(json::object());
  CHECK(peer.answer(json::object()).at("params").at("entropy") != first.at("entropy"));
  call.get();
}

TEST_CASE_FIXTURE(ScriptedMachine, "restored gets past a dead connection, but is never resent") {
  auto call = loop.start(agent.restored());
  socket.accept();  // As a VMM does whose guest is not yet running.
  CHECK(greet().receive().at("method") == "ping");
  ScriptedPeer peer = greet();
  Delivery delivery = Delivery::not_sent;
  SUBCASE("lost before it") { peer.receive(); }
  SUBCASE("lost after it") {
    peer.answer(json::object());
    CHECK(peer.receive().at("method") == "machine.restored");
    delivery = Delivery::unknown;
  }
  peer.close();
  CHECK(call.failure().delivery() == delivery);
  CHECK_FALSE(socket.has_caller());
}

TEST_CASE_FIXTURE(ScriptedMachine, "bellhop restored and shutdown pass their options on") {
  const Folder keys;
  const PublicKey given = PrivateKey::generate().public_key();
  const PrivateKey saved = PrivateKey::generate();
  saved.save(keys / "key");
  Program restoring = bellhop({"restored", "--hostname", "h", "--instance", "i", "--authorized-key",
                               given.word(), "--authorized-keys", keys / "key.pub"});
  ScriptedPeer peer = greet();
  peer.answer(json::object());
  const json::value sent = peer.answer(json::object()).at("params");
  CHECK(sent.at("hostname") == "h");
  CHECK(sent.at("instance") == "i");
  CHECK(sent.at("authorized_keys") == to_json(Words{given.word(), saved.public_key().word()}));
  CHECK(restoring.wait().status == 0);

  Program stopping = bellhop({"shutdown", "--grace", "5s"});
  CHECK(greet().answer(json::object()).at("params") == params("grace_ms", 5000));
  CHECK(stopping.wait().status == 0);

  const Program::Result misused = bellhop({"restored", "--authorized-keys", keys / "key"}).wait();
  CHECK(misused.status == 2);
  CHECK(misused.err == Contains("this is a private key"));
}

TEST_CASE_FIXTURE(ScriptedMachine, "bellhop says what a missing machine group needs") {
  Program stopping = bellhop({"shutdown"});
  ScriptedPeer peer = socket.accept();
  peer.greet({"ping"});
  CHECK(stopping.wait().err == Contains("needs --enable machine"));
}

TEST_CASE_FIXTURE(ScriptedMachine,
                  "the report of an agent is read, also with a later release's additions") {
  json::value report = R"({"name":"bellhop-agent","version":"0.9.0","protocol":1,"pid":9,
      "exe_path":"/a","methods":[],"limits":{},"client":{"transport":"unix","allowed_by":"root"},
      "transports":{"enabled":[],"refused":[]},"kill_scope":"session","uptime_ms":3720000,
      "boot_id":"b","counters":{"connections":1,"calls_in_flight":1,"calls_total":1,
      "errors_total":0,"jobs":0}})"_json;
  auto asking = loop.start(agent.status());
  greet().answer(report);
  CHECK_FALSE(asking.get().listeners);

  report.at("counters").as_object()["later"] = 5;
  report.as_object()["instance"] = "\x1b[2J";
  report.as_object()["machine"] = R"({"disk_free_bytes":1610612736,"load":[0.25,1,12.5]})"_json;
  Program showing = bellhop({"status"});
  greet().answer(report);
  const std::string shown = showing.wait().out;
  CHECK(shown == Contains("pid 9, up 1 h 2 min\n"));
  CHECK(shown == Contains("  \\x1b[2J\n"));
  CHECK(shown == Contains("  1.5 GiB of disk free, load 0.25 1 12.5\n"));
  CHECK(shown == Contains("counters.later  5\n"));

  Program of_another_server = bellhop({"status"});
  greet().answer(params("queue", 3));
  CHECK(of_another_server.wait().out == "queue  3\n");
}

}  // namespace
}  // namespace bellhop::test
