#include "harness/churn.hpp"
#include "harness/commands.hpp"

#include <csignal>

namespace bellhop::test {
namespace {

asio::awaitable<void> start_commands_for_ever(Agent agent) {
  for (;;) co_await agent.exec(Command{"true"});
}

TEST_CASE_FIXTURE(Commands, "exec gives the output and the outcome") {
  const ExecResult result = sh(R"(printf 'out\377'; printf err >&2; exit 3)");
  CHECK(result.out == "out\xff");
  CHECK(result.err == "err");
  CHECK(result.exit_code == 3);
  CHECK(result.reason == ExitReason::exited);
  CHECK_FALSE(result.ok());
  CHECK_FALSE(result.truncated);
  CHECK(result.peak_rss_bytes > 0);
}

TEST_CASE_FIXTURE(Commands, "arguments pass through no shell") {
  CHECK(run(Command{"printf", "[%s]", "$HOME *", "", "\xff"}).out == "[$HOME *][][\xff]");
}

TEST_CASE_FIXTURE(Commands, "a signal and a timeout are outcomes") {
  const ExecResult killed = sh("kill -TERM $$");
  CHECK(killed.reason == ExitReason::signaled);
  CHECK(killed.signal == "SIGTERM");
  CHECK(killed.exit_code == 143);
  CHECK(run(Command{"sleep", "600"}.timeout(10ms)).reason == ExitReason::timeout);
}

TEST_CASE("arguments that the kernel would not take are refused as it would") {
  RunningAgent guest({}, {"/bin/sh", "-c", R"(ulimit -s 8192 && exec "$@")", "sh", BELLHOP_AGENT});
  const Error error =
      guest.loop.failure(guest.agent.exec(Command{"true", std::string(3 << 20, 'x')}));
  CHECK(error.errno_name() == "E2BIG");
  CHECK(error.field() == "cmd");
}

TEST_CASE_FIXTURE(Commands, "a command that cannot start is an error that names the culprit") {
  const auto complaint = [&](const Command& command) {
    const Error error = loop.failure(agent.exec(command));
    CHECK(loop.failure(agent.spawn(command)).message() == error.message());
    return error.name() + " " + error.field() + ": " + error.message();
  };
  home.write("plain", "text");
  CHECK(complaint(Command{"no-such"}) == Contains("not_found cmd: run no-such"));
  CHECK(complaint(Command{home / "plain"}) == Contains("permission_denied cmd: run /"));
  CHECK(complaint(Command{"true"}.cwd(home / "gone")) == Contains("not_found cwd: enter /"));
  CHECK(complaint(Command{"true"}.cwd("")) == Contains("invalid_params cwd"));
  CHECK(complaint(Command{"true", "a\0b"s}) == Contains("invalid_params args"));
  CHECK(complaint(Command{"true"}.env("A=B", "")) == Contains("invalid_params env"));
  CHECK(loop.wait(agent.status()).counters.jobs == 0);
}

TEST_CASE("a command gets the base environment and its own, but not the agent's") {
  Commands guest({"--env", "BASE=1", "--env", "OVER=1"});
  const Command env = Command{"env"}.env("OVER", "2").env("HOME", "/h").env("PATH", "/usr/bin");
  CHECK(guest.run(Command(env).unset_env("USER").unset_env("LOGNAME")).out ==
        "BASE=1\nHOME=/h\nOVER=2\nPATH=/usr/bin\n");
}

TEST_CASE_FIXTURE(Commands, "a command starts clean") {
  CHECK(run(Command{"pwd"}.cwd(home.path())).out == home.path() + "\n");
  CHECK(sh("umask").out == "0022\n");
  CHECK(run(Command{"ls", "/proc/self/fd"}).out == "0\n1\n2\n3\n");  // `ls` opens the last.
  CHECK(run(Command{"grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"}).out ==
        "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n");
  CHECK(run(Command{"cat"}).ok());
  CHECK(run(Command{"stat", "-Lc%a", "/dev/stdin", "/dev/stdout"}).out == "666\n666\n");
}

TEST_CASE_FIXTURE(Commands, "merged output keeps its order") {
  CHECK(run(Command::shell("echo 1; echo 2 >&2; echo 3").merge_stderr()).out == "1\n2\n3\n");
}

TEST_CASE_FIXTURE(Commands, "exec takes input, and keeps the first MiB of output") {
  const std::string input = noise(3 << 20);
  const ExecResult result = loop.wait(agent.exec(Command{"cat"}, input));
  CHECK(result.ok());
  CHECK(result.truncated);
  CHECK((result.out == input.substr(0, 1 << 20)));
  CHECK(loop.wait(agent.exec(Command{"true"}, input)).ok());
}

TEST_CASE_FIXTURE(Commands, "a spawned command holds a conversation") {
  Process cat = spawn(Command{"cat"}.open_stdin());
  for (const char* line : {"one\n", "two\n"}) {
    loop.wait(cat.write(line));
    CHECK(read(cat) == line);
  }
  cat.close_stdin();
  CHECK(loop.wait(cat.wait()).ok());
  CHECK(loop.failure(cat.write("three\n")).name() == "closed");
}

TEST_CASE_FIXTURE(Commands, "a slow reader gets the last byte, and stalls nothing else") {
  const Command command = Command::shell("read go; head -c 50000 /dev/zero").open_stdin();
  Process process = loop.wait(agent.spawn(command, CallOptions().window(100)));
  const Watch watch(process.pid());
  process.close_stdin();
  loop.wait(agent.ping());
  REQUIRE(watch.ends());
  CHECK(sh("echo meanwhile").out == "meanwhile\n");

  std::size_t bytes = 0;
  while (const auto chunk = loop.wait(process.read())) bytes += chunk->bytes.size();
  CHECK(bytes == 50'000);
}

TEST_CASE_FIXTURE(Commands, "a background child delays nothing, and lives on") {
  const pid_t child = std::stoi(sh("sleep 600 & echo $!").out.str());
  const Watch watch(child);
  loop.wait(agent.ping());
  CHECK_FALSE(watch.has_ended());
  ::kill(child, SIGKILL);
}

TEST_CASE_FIXTURE(Commands, "giving a command up kills its tree") {
  Process process = spawn(Command::shell("setsid sleep 600 & echo $!; wait"));
  const Watch child(std::stoi(read(process)));
  const Watch parent(process.pid());
  SUBCASE("by a cancel") { process.cancel(); }
  SUBCASE("by dropping it") { process = Process(); }
  SUBCASE("by hanging up") { agent.close(); }
  loop.settle();
  CHECK(parent.ends());
  CHECK(child.ends());
}

TEST_CASE("commands run at once, up to the limit") {
  Commands guest({"--max-jobs", "20"}, {BELLHOP_AGENT}, impatient());
  std::vector<Process> cats(20);
  for (Process& cat : cats) cat = guest.spawn(Command{"cat"}.open_stdin());
  CHECK(guest.loop.wait(guest.agent.status()).counters.jobs == 20);
  CHECK(guest.loop.failure(guest.agent.exec(Command{"true"})).name() == "busy");
  for (Process& cat : cats) {
    guest.loop.wait(cat.write(cat.job()));
    cat.close_stdin();
  }
  for (Process& cat : cats) {
    CHECK(guest.read(cat) == cat.job());
    CHECK(guest.loop.wait(cat.wait()).ok());
  }
  CHECK(guest.sh("true").ok());
}

TEST_CASE_FIXTURE(Commands,
                  "a file can be run as soon as it is written, whatever else is starting") {
  for (int i = 0; i < 3; ++i) loop.start(start_commands_for_ever(agent));
  for (int i = 0; i < 200; ++i) {
    loop.wait(agent.write_file(home / "script", "#!/bin/sh", WriteOptions().mode(0700)));
    REQUIRE(run(Command{home / "script"}).ok());
  }
}

TEST_CASE_FIXTURE(Commands, "a signal reaches the whole tree on request") {
  Process process = spawn(Command::shell("setsid sh -c 'echo $$; exec sleep 600' & wait"));
  const Watch child(std::stoi(read(process)));
  SUBCASE("by name") { loop.wait(process.signal(Signal("term").tree())); }
  SUBCASE("by number") { loop.wait(process.signal(Signal(SIGTERM).tree())); }
  CHECK(loop.wait(process.wait()).signal == "SIGTERM");
  CHECK(child.ends());
  CHECK_NOTHROW(loop.wait(process.signal(SIGKILL)));
}

TEST_CASE_FIXTURE(Commands, "every signal has a name, and a wrong one is refused") {
  Process process = spawn(Command{"sleep", "600"});
  for (const Signal& wrong :
       {Signal(0), Signal(-1), Signal(65), Signal(""), Signal("SIG"), Signal("TERM\0"s)}) {
    CHECK(loop.failure(process.signal(wrong)).field() == "signal");
  }
  CHECK(loop.failure(agent.signal("nameless", SIGTERM)).name() == "not_found");
  loop.wait(process.signal("SIGRTMIN+1"));
  CHECK(loop.wait(process.wait()).signal == "SIGRTMIN+1");
}

TEST_CASE_FIXTURE(Commands, "a user that cannot be had is named, and nothing runs") {
  const auto complaint = [&](const std::string& user) {
    const Error error = loop.failure(agent.exec(Command{"touch", home / "ran"}.user(user)));
    CHECK(error.field() == "user");
    return error.name() + ": " + error.message();
  };
  CHECK(complaint("no-such") == "not_found: there is no user \"no-such\"");
  CHECK(complaint("0:no-such") == "not_found: there is no group \"no-such\"");
  CHECK(complaint("root\0x"s) == Contains("not_found"));
  for (const char* unchanged : {"4294967295", "-1", "1:4294967295"})
    CHECK(complaint(unchanged) == Contains("not_found"));
  for (const char* partial : {"", ":0", "0:"})
    CHECK(complaint(partial) == Contains("invalid_params"));
  CHECK(home.names() == "agent.sock");
}

TEST_CASE_FIXTURE(Commands, "any agent may be asked for its own user") {
  const std::string own = std::to_string(::geteuid()) + ":" + std::to_string(::getegid());
  CHECK(run(Command::shell("printf $(id -u):$(id -g)").user(own)).out == own);
}

TEST_CASE_FIXTURE(Commands, "a flood on one command holds up no other call") {
  Process unread = spawn(Command{"yes"});
  const Job recorded = loop.wait(agent.start(Command{"yes"}));
  for (int i = 0; i < 20; ++i) CHECK(sh("echo heard").out == "heard\n");
  unread.cancel();
  loop.wait(recorded.signal(SIGKILL));
}

TEST_CASE_FIXTURE(Commands, "a thousand commands, however they end, leave nothing behind") {
  const auto dial = [&] { return loop.wait(connect(socket)); };
  check_churn_leaves_nothing(loop, agent, dial);
}

}  // namespace
}  // namespace bellhop::test
