#include "harness/binaries.hpp"
#include "harness/commands.hpp"
#include "harness/compat_host.hpp"
#include "harness/descriptors.hpp"
#include "harness/turnstile.hpp"

#include <csignal>

namespace bellhop::test {
namespace {

TEST_CASE_FIXTURE(Updatable, "an update keeps the pid and the socket, and can be repeated") {
  const VersionReport before = loop.wait(agent.version());
  const std::string limits = loop.wait(agent.exec(Command::shell("ulimit -n"))).out.str();
  for (const char* mark : {"second", "third"}) {
    const std::string binary = another_build(mark);
    const VersionReport after = loop.wait(agent.update(binary));
    CHECK(after.build_fingerprint == sha256_of(binary));
    CHECK(after.pid == program.pid());
    CHECK(after.exe_path == path);
    CHECK(to_json(after.listeners) == to_json(before.listeners));
    CHECK((bin.read("bellhop-agent") == binary));
    CHECK(bin.names() == "bellhop-agent");
  }

  const char* script = "ulimit -n; ls /proc/$$/fd; env | grep HANDOVER";
  CHECK(loop.wait(agent.exec(Command::shell(script))).out == limits + "0\n1\n2\n");
  // With no shell, which blocks signals for a moment whenever it starts a command.
  CHECK(loop.wait(agent.exec(Command{"grep", "SigBlk", "/proc/self/status"})).out ==
        "SigBlk:\t0000000000000000\n");
  program.signal(SIGTERM);
  CHECK(program.wait().status == 0);
  CHECK(home.names().empty());
}

TEST_CASE_FIXTURE(Updatable, "updates leave no descriptor behind") {
  const std::string binary = another_build();
  loop.wait(agent.update(binary));
  const std::size_t first = descriptors_of(program.pid());
  loop.wait(agent.update(binary));
  CHECK(descriptors_of(program.pid()) == first);
}

TEST_CASE_FIXTURE(Updatable, "a host that dials during an update is served by the new agent") {
  Upload slow = loop.wait(agent.upload(home / "slow"));
  ScriptedPeer witness = ScriptedPeer::dial(loop, socket);
  witness.send(request(1, "ping"));
  witness.receive();

  const std::string binary = another_build();
  auto updating = loop.start(agent.update(binary));
  CHECK(witness.receive().at("method") == "stopping");
  ScriptedPeer late = ScriptedPeer::dial(loop, socket);
  late.send(request(1, "version"));
  loop.wait(slow.write("in its grace"));
  loop.wait(slow.finish());

  CHECK(late.receive().at("result").at("build_fingerprint").as_string() == sha256_of(binary));
  CHECK(updating.get().pid == program.pid());
  CHECK(home.read("slow") == "in its grace");
}

TEST_CASE("an update keeps the keys and the settings, whatever has become of the config file") {
  const AgentCopy installed;
  const Folder home;
  const PrivateKey key = PrivateKey::generate();
  home.write("agent.conf", "enable = update\nmax-jobs = 7\nlisten = " + (home / "a.sock") +
                               "\nauthorized-key = " + key.public_key().word());
  const Program program({installed.path, "--config", home / "agent.conf"});
  Loop loop;
  const Agent agent = loop.wait(connect(home / "a.sock", ConnectOptions().key(key)));

  home.write("agent.conf", "nonsense");
  const VersionReport report = loop.wait(agent.update(another_build()));
  CHECK(report.client.allowed_by == "key");
  CHECK(report.limits.at("max_jobs") == 7);
  CHECK(loop.failure(connect(home / "a.sock")).name() == "unauthenticated");
}

TEST_CASE("an update keeps a socket from systemd" * needs("systemd-socket-activate")) {
  const AgentCopy installed;
  const Folder home;
  Program program(
      {"systemd-socket-activate", "--listen", home / "a.sock", installed.path, "--enable=update"});
  Loop loop;
  const Agent agent = loop.wait(connect(home / "a.sock"));
  const auto listeners = loop.wait(agent.update(another_build())).listeners.value();
  REQUIRE(listeners.size() == 1);
  CHECK(listeners[0].socket_activation);

  program.signal(SIGTERM);
  CHECK(program.wait().status == 0);
  CHECK(home.names() == "a.sock");
}

TEST_CASE("an update starts --run no second time, and what that left behind can still write") {
  const Turnstile go;
  const Folder notes;
  const std::string child = "read -r _ <" + go.path() + "; seq 50000";
  Updatable running(
      {"--run", "sh -c 'echo started; (" + child + ") & echo $! >" + (notes / "pid") + "'"});
  Job main = running.loop.wait(running.agent.attach("main"));
  running.loop.wait(main.wait());
  const Watch left_behind(std::stoi(notes.read("pid")));

  running.loop.wait(running.agent.update(another_build()));
  CHECK(running.loop.wait(running.agent.jobs()).at(0).pid == main.pid());
  go.let_one_through();
  CHECK(left_behind.ends());
  poll_until([&] {
    running.loop.wait(running.agent.ping());
    return running.program.out_so_far().ends_with("50000\n");
  });
  CHECK((running.program.out_so_far() == "started\n" + numbers_to(50'000)));
}

TEST_CASE("no line that --run's children write during updates is lost") {
  const Folder notes;
  const std::string child =
      "i=0; until [ -e " + (notes / "enough") + " ]; do echo $((i += 1)); done; echo end";
  Updatable running({"--run", "sh -c '(" + child + ") &'"});
  Job main = running.loop.wait(running.agent.attach("main"));
  running.loop.wait(main.wait());
  const std::string binary = another_build();
  for (int count = 0; count < 3; ++count) running.loop.wait(running.agent.update(binary));
  notes.write("enough", "");

  std::string out;
  poll_until([&] {
    running.loop.wait(running.agent.ping());
    out = running.program.out_so_far();
    return out.ends_with("end\n");
  });
  CHECK((out == numbers_to(static_cast<int>(std::ranges::count(out, '\n')) - 1) + "end\n"));
}

TEST_CASE_FIXTURE(Updatable, "a finished job outlasts an update, so that a retry starts nothing") {
  const Command once =
      Command::shell("echo ran >>" + (home / "runs") + "; echo said; exit 3").open_stdin();
  Job first = loop.wait(agent.start(once, "once"));
  loop.wait(first.wait());
  const json::value listed = loop.wait(agent.call("exec.list"));

  loop.wait(agent.update(another_build()));
  CHECK(loop.wait(agent.call("exec.list")) == listed);
  CHECK(loop.failure(agent.start(Command{"true"}, "once")).name() == "already_exists");
  Job retry = loop.wait(agent.start(once, "once"));
  CHECK_FALSE(retry.started());
  loop.wait(retry.close_stdin());
  loop.wait(agent.signal("once", SIGKILL));
  CHECK(Transcript(loop, retry).out == "said\n");
  CHECK(loop.wait(retry.wait()).exit_code == 3);
  CHECK(home.read("runs") == "ran\n");

  loop.wait(agent.remove_job("once"));
  CHECK(loop.wait(agent.jobs()).empty());
}

TEST_CASE("an update keeps the root, wherever its name has come to lead") {
  const Folder top;
  top.write("root/note", "inside");
  top.write("note", "outside");
  Updatable confined({"--root", top / "root"});
  std::filesystem::rename(top / "root", top / "moved");
  std::filesystem::create_symlink(".", top / "root");
  for (const char* mark : {"second", "third"}) {
    confined.loop.wait(confined.agent.update(another_build(mark)));
    CHECK(confined.loop.wait(confined.agent.read_file("/note")) == "inside");
  }
}

TEST_CASE("a new agent that adds a root of its own is confined to it") {
  const Folder top;
  Updatable running({}, {"env", "TEST_OPTION=--root=" + (top / "root")});
  const std::string custom = output_of({"cat", BELLHOP_CUSTOM_AGENT});
  CHECK(running.loop.failure(running.agent.update(custom)).message() == Contains("its trial"));

  top.write("root/note", "inside");
  running.loop.wait(running.agent.update(custom));
  CHECK(running.loop.wait(running.agent.read_file("/note")) == "inside");
}

TEST_CASE("a trial does not get the environment that is meant for commands") {
  Updatable running({"--env", "TEST_METHOD=reboot"});
  CHECK_NOTHROW(running.loop.wait(running.agent.update(output_of({"cat", BELLHOP_CUSTOM_AGENT}))));
}

TEST_CASE_FIXTURE(Updatable, "an agent with a call that is stuck does not restart, and serves on") {
  // Twice, since this one's `main` adds to its arguments.
  const std::string custom = output_of({"cat", BELLHOP_CUSTOM_AGENT});
  for (int count = 0; count < 2; ++count) loop.wait(agent.update(custom));

  const ClientStream stuck = loop.wait(agent.open("x.stuck"));
  CHECK(loop.failure(agent.update(another_build())).message() ==
        Contains("another binary answers"));
  CHECK(loop.wait(agent.exec(Command{"true"})).ok());
  CHECK(loop.failure(agent.update("binary")).message() == Contains("not an ELF program"));
  program.signal(SIGTERM);
  CHECK(program.wait().err == Contains("a call is stuck"));
  CHECK(home.names().empty());
}

TEST_CASE("a handover of format 1 is read, and a later format is refused in its trial") {
  const auto trial = [](const std::string& handover) {
    const auto result =
        Program({"env", "BELLHOP_UPDATE_TRIAL=1", "BELLHOP_HANDOVER_FD=0", BELLHOP_AGENT}, handover)
            .wait();
    return result.out + result.err;
  };
  CHECK(trial(R"({"format": 1, "is_machine_init": false, "instance": "a", "authorized_keys": [],
    "listeners": [], "auto_selected": false, "vsock_addresses": [], "pipes": [], "later": 1,
    "jobs": [{"job": "a", "pid": 5, "cmd": "true", "title": "true", "fingerprint": "7",
              "terminal": false, "takes_input": false, "stdout_bytes": 0, "stderr_bytes": 0,
              "expires_in_ms": 9, "outcome": {"exit_code": 0, "reason": "exited",
              "duration_ms": 1, "cpu_ms": 0, "peak_rss_bytes": 0}}]})") ==
        "bellhop-agent can take over\n");
  CHECK(trial(R"({"format": 3})") == Contains("has format 3, and this agent reads 2"));
}

TEST_CASE_FIXTURE(Updatable, "a command's background child outlives an update, and is reaped") {
  const Turnstile go;
  const std::string script =
      "(read -r _ <" + go.path() + "; seq 50000 && touch " + (home / "done") + ") & echo $!";
  const Watch child(std::stoi(loop.wait(agent.exec(Command::shell(script))).out.str()));
  loop.wait(agent.update(another_build()));
  go.let_one_through();
  CHECK(child.ends());
  CHECK(home.names() == Contains("done"));
}

TEST_CASE_FIXTURE(Updatable, "the command updates, here to an agent with other methods") {
  const auto update = [&](const std::string& file) {
    return Program({BELLHOP_COMMAND, "-c", socket, "update", file}).wait();
  };
  CHECK(update(home / "gone").status == 2);
  CHECK(update(home.path()).status == 2);
  CHECK(update("/bin/true").status == 1);
  CHECK(update(BELLHOP_CUSTOM_AGENT).out == Contains("updated to bellhop-agent "));
  CHECK(loop.wait(loop.wait(connect(socket)).call("x.echo", params("a", 1))) == params("a", 1));
}

TEST_CASE_FIXTURE(Updatable, "a t host is asked for its binary once, and that takes over") {
  const std::string binary = another_build();
  const json::value hello = t("hello", params("bin_hash", sha256_of(binary)));
  const json::value update = t("update", params("size", binary.size()));

  CompatHost first(*this);
  CHECK(first.ask(update, binary).at("code") == "invalid_params");
  CHECK(first.ask(hello).at("need_update") == true);
  CHECK(first.ask(update, another_build("oops")).at("msg").as_string() == Contains("SHA-256"));
  CHECK(first.ask(t("update", params("size", 1, "force", true)), "a").at("msg").as_string() ==
        Contains("force"));
  CHECK(first.ask(update, binary) == t("ok"));
  CHECK(first.receive() == nullptr);

  CompatHost second(*this);
  CHECK_FALSE(second.ask(hello).as_object().contains("need_update"));
  CHECK(second.ask(t("version")).at("hash") == hello.at("bin_hash"));
}

TEST_CASE("an update loses no output of --run's children that its reader has yet to take") {
  const Turnstile output;
  // The child waits, since a job does not end while its own output is stuck.
  const Turnstile go;
  Updatable running({"--run", "sh -c '(read -r _ <" + go.path() + "; seq 60000; echo end) &'"},
                    {"sh", "-c", R"(exec "$@" >"$0")", output.path()});
  Job main = running.loop.wait(running.agent.attach("main"));
  running.loop.wait(main.wait());
  go.let_one_through();
  for (const char* mark : {"second", "third"})
    running.loop.wait(running.agent.update(another_build(mark)));
  CHECK((output_of({"sed", "/end/q", output.path()}) == numbers_to(60'000) + "end\n"));
}

TEST_CASE("an update brings the manifest up to date, wherever that is") {
  const Folder prefix;
  std::string manifest = "bin/bellhop-agent.sha256";
  SUBCASE("beside the binary") {}
  SUBCASE("in share") { manifest = "share/bellhop/bellhop-agent.sha256"; }
  const std::string others = "# A note\n" + sha256_of("") + "  other\n";
  prefix.write("bin/init", another_build("first"));
  std::filesystem::permissions(prefix / "bin/init", std::filesystem::perms::owner_all);
  prefix.write(manifest, others + sha256_of(another_build("first")) + " *bellhop-agent\r\n");

  RunningAgent running({"--enable", "update"}, {prefix / "bin/init"});
  CHECK(running.loop.wait(running.agent.update(another_build())).build_identity_status ==
        BuildIdentity::verified);
  CHECK(prefix.read(manifest) == others + sha256_of(another_build()) + " *bellhop-agent\n");
}

TEST_CASE("a binary that a killed update left is removed at the next start, and the next update") {
  const AgentCopy copy;
  copy.bin.write(".bellhop-update-1", "left");
  RunningAgent running({"--enable", "update"}, {copy.path});
  CHECK(copy.bin.names() == "bellhop-agent");
  copy.bin.write(".bellhop-update-2", "left");
  running.loop.wait(running.agent.update(another_build()));
  CHECK(copy.bin.names() == "bellhop-agent");
}

}  // namespace
}  // namespace bellhop::test
