// The folder 0.9.0 holds what that release wrote, or read. Every later one must take it unchanged.
#include "harness/binaries.hpp"
#include "harness/commands.hpp"
#include "harness/scans.hpp"
#include "harness/scripted.hpp"
#include "os/text_file.hpp"
#include "support/words.hpp"

#include <fmt/format.h>

#include <csignal>

namespace bellhop::test {
namespace {

std::string stored(const std::string& name) {
  return read_text_file(BELLHOP_SOURCE "/test/release/0.9.0/" + name);
}

ConnectOptions with_stored_key() { return ConnectOptions().key(PrivateKey::parse(stored("key"))); }

TEST_CASE("the keys and the config file of 0.9.0 open") {
  const Folder folder;
  folder.write("agent.conf", stored("agent.conf"));
  folder.write("keys", stored("key.pub"));
  CHECK(PublicKey::load_all(folder / "keys").at(0) ==
        PrivateKey::parse(stored("key")).public_key());

  RunningAgent running({"--config", folder / "agent.conf"}, {BELLHOP_AGENT}, with_stored_key());
  const VersionReport report = running.loop.wait(running.agent.version());
  CHECK(report.client.allowed_by == "key");
  CHECK(std::ranges::count(report.methods, "update") == 1);
  CHECK(running.loop.wait(running.agent.exec(Command::shell("echo $GREETING"))).out ==
        "hello there\n");
}

TEST_CASE("a build manifest of 0.9.0 opens") {
  const AgentCopy copy;
  RunningAgent running({}, {copy.path});
  const auto identity_with = [&](const std::string& manifest) {
    copy.bin.write("bellhop-agent.sha256", manifest);
    return running.loop.wait(running.agent.call("version")).at("build_identity_status");
  };
  std::string manifest = stored("bellhop-agent.sha256");
  CHECK(identity_with(manifest) == "fingerprint_mismatch");
  CHECK(identity_with(manifest.replace(0, 64, sha256_of(copy.bin.read("bellhop-agent")))) ==
        "verified");
}

TEST_CASE("a scan report of 0.9.0 opens whole") {
  Loop loop;
  const Scanned report(loop, Scan::from_report(stored("scan.ndjson")));
  CHECK(report.found("accounts.empty_password") == "high root");
  CHECK(report.found("files.setuid") == "high /tmp/\xff");
  CHECK(report.stages.size() == 8);
  CHECK(report.state("ssh") == "unavailable: sshd has no config here");
  CHECK(report.summary.exit_code == 1);
}

TEST_CASE("this agent passes the trial of an agent of 0.9.0") {
  const Folder folder;
  const Program::Result result =
      Program({"env", "BELLHOP_UPDATE_TRIAL=1", "BELLHOP_HANDOVER_FD=0", BELLHOP_AGENT, "--config",
               folder / "gone.conf", "--listen", folder / "a.sock", "--run", "false"},
              stored("trial.json"))
          .wait();
  CHECK(result.status == 0);
  CHECK(result.out == "bellhop-agent can take over\n");
  CHECK(folder.names().empty());
}

TEST_CASE("this agent takes over from an agent of 0.9.0") {
  const Folder folder;
  folder.write("root/note", "under the old root");
  folder.write("handover.json", stored("handover.json"));
  Loop loop;
  asio::local::stream_protocol::acceptor listener(loop.executor(), folder / "a.sock");

  // The descriptors have the numbers that the handover names.
  const std::string script = fmt::format(
      R"(cd "$0"; exec 40<&{0} {0}<&-; BELLHOP_HANDOVER_FD=14 exec "$@" 3<&40 40<&- \
         13<root 14<handover.json 16< <(echo late) 18< <(true))",
      listener.native_handle());
  Program program({"bash", "-c", script, folder.path(), BELLHOP_AGENT, "--config", "gone.conf",
                   "--listen", folder / "a.sock", "--run", "echo again"});
  listener.close();

  const Agent agent = loop.wait(connect(folder / "a.sock", with_stored_key()));
  CHECK(loop.wait(agent.version()).client.allowed_by == "key");
  CHECK(loop.wait(agent.read_file("/note")) == "under the old root");
  Job build = loop.wait(agent.start(Command{"sh", "-c", "echo out; exit 3"}, "build"));
  CHECK_FALSE(build.started());
  CHECK(loop.wait(build.wait()).exit_code == 3);
  poll_until([&] { return program.out_so_far() == "late\n"; });

  program.signal(SIGTERM);
  CHECK(program.wait().status == 0);
  CHECK_FALSE(std::filesystem::exists(folder / "a.sock"));
}

/// Each line of the file is a message that the agent took (>) or sent (<). A blank line ends the
/// connection, and the new agent answers the next. The binary is cut down to a few bytes.
TEST_CASE("update sends what an agent of 0.9.0 takes, and reads what it answers") {
  Loop loop;
  ScriptedServer server(loop);
  const Agent agent(loop.executor(), server.path());
  auto updating = loop.start(agent.update("a new agent"));

  std::optional<ScriptedPeer> peer;
  const std::string exchange = stored("update.txt");
  for (std::string_view rest = exchange; !rest.empty();) {
    const std::string_view line = cut(rest, '\n');
    INFO(std::string(line));
    if (line.empty()) {
      peer.reset();
      continue;
    }
    if (!peer) peer = server.accept();
    json::value message = json::parse(line.substr(2));
    if (line.starts_with('<')) {
      peer->send(message);
      continue;
    }
    json::value received = peer->receive();
    if (message.as_object().erase("deadline_ms") > 0) received.as_object().erase("deadline_ms");
    REQUIRE(received == message);
  }
  CHECK(updating.get().build_fingerprint == sha256_of("a new agent"));
}

}  // namespace

}  // namespace bellhop::test
