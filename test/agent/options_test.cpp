#include "harness/console.hpp"

#include <sys/stat.h>

#include <csignal>

namespace bellhop::test {
namespace {

struct Configured {
  Words with_config(const std::string& text, Words flags = {}) const {
    folder.write("agent.conf", text);
    flags.insert(flags.end(), {"--config", folder / "agent.conf"});
    return flags;
  }

  /// Of an agent that ends by itself.
  Program::Result result_of(Words flags) const {
    flags.insert(flags.begin(), {BELLHOP_AGENT, "--listen", folder / "a.sock"});
    return Program(flags).wait();
  }

  std::string complaint(Words flags) const {
    const Program::Result result = result_of(std::move(flags));
    return std::to_string(result.status) + " " + result.err;
  }

  Folder folder;
};

bool serves(RunningAgent& guest, const std::string& method) {
  return std::ranges::count(guest.loop.wait(guest.agent.version()).methods, method) == 1;
}

TEST_CASE_FIXTURE(Configured, "a config file works as people save it") {
  RunningAgent guest(with_config(
      "\xEF\xBB\xBFmax-calls=7\r\n\r\n# It's a note\r\n  max-jobs\t=  9  # Enough\r\n"
      "no-auth\nenv = A=#fff\nenv = B='x # y'\nenv = C=it's # gone\nlisten-mode = 640"));
  const StatusReport status = guest.loop.wait(guest.agent.status());
  CHECK(status.limits.at("max_calls") == 7);
  CHECK(status.limits.at("max_jobs") == 9);
  CHECK(status.listeners->at(0).mode == 0640);
  CHECK(guest.loop.wait(guest.agent.exec(Command::shell("echo \"$A|$B|$C\""))).out ==
        "#fff|'x # y'|it's\n");
}

TEST_CASE_FIXTURE(Configured, "flags override the config file, and lists add up") {
  RunningAgent guest(with_config(
      "max-calls = 7\nenv = A=file\nenv = B=file\ndisable = exec\nlisten = " + (folder / "b.sock"),
      {"--max-calls", "1024", "--env", "A=flag", "--enable", "exec"}));
  const StatusReport status = guest.loop.wait(guest.agent.status());
  CHECK(status.limits.at("max_calls") == 1024);
  CHECK(status.listeners->size() == 2);
  CHECK(guest.loop.wait(guest.agent.exec(Command::shell("echo $A $B"))).out == "flag file\n");
}

TEST_CASE_FIXTURE(Configured, "a mistake in the config file is named with its line") {
  const auto mistake = [&](const std::string& line) {
    const std::string said = complaint(with_config("max-jobs = 1\n\n" + line));
    CHECK(said == Contains("2 bellhop-agent: " + (folder / "agent.conf") + ", line 3: "));
    return said;
  };
  CHECK(mistake("max-job = 1") == Contains("there is no option \"max-job\""));
  CHECK(mistake("config = /x") == Contains("there is no option \"config\""));
  CHECK(mistake("max-calls 1") == Contains("expected `name = value`"));
  CHECK(mistake("= 1") == Contains("there is no option"));
  CHECK(mistake("authorized-keys =") == Contains("authorized-keys has no value"));
  CHECK(mistake("max-calls = many") == Contains("'many'"));
  CHECK(mistake("no-auth = perhaps") == Contains("'perhaps'"));
  CHECK(mistake("max-jobs = 2") == Contains("more than once"));
  CHECK(mistake("# Old Mac\rdisable = exec") == Contains("carriage return"));
  CHECK(complaint({"--config", folder / "gone"}) == Contains("2 bellhop-agent: open "));
}

TEST_CASE_FIXTURE(Configured, "a bad value stops the start, and is named") {
  const auto said = [&](const std::string& flag, const std::string& value) {
    const std::string text = complaint({flag, value});
    CHECK(text == Contains("2 bellhop-agent: " + flag));
    return text;
  };
  CHECK(said("--listen-mode", "0688") == Contains("octal"));
  CHECK(said("--listen-mode", "4755") == Contains("at most 0777"));
  CHECK(said("--listen-gid", "no-such-group") == Contains("/etc/group"));
  CHECK(said("--peer-auth", "perhaps") == Contains("same-uid or none"));
  CHECK(said("--authorized-key", "AAAAB3NzaC1yc2EA") == Contains("of type ssh-rsa"));
  CHECK(said("--authorized-key", "") == Contains("expected ssh-ed25519"));
  CHECK(said("--disable", "files") == Contains("not \"files\""));
  CHECK(said("--on-exit", "reboot") == Contains("stay or shutdown"));
  CHECK(said("--run", "echo 'open") == Contains("quotes closed"));
  CHECK(complaint({"single"}) == Contains("2 bellhop-agent: unexpected argument \"single\""));
}

TEST_CASE("groups are switched, and machine is off beside another init") {
  RunningAgent guest({"--disable", "fs", "--enable", "fs", "--disable", "scan"});
  CHECK(serves(guest, "exec"));
  CHECK_FALSE(serves(guest, "fs.read"));
  CHECK_FALSE(serves(guest, "machine.shutdown"));
}

TEST_CASE_FIXTURE(Configured, "--run is split as a shell would, and writes where the agent does") {
  const std::string command = R"(printf '[%s]' 'a b' "c 'd' \"\e" e\ f '' '\' $HOME a"b"'c')";
  const Program::Result result = result_of({"--run", command, "--on-exit", "shutdown"});
  CHECK(result.status == 0);
  CHECK(result.out == R"([a b][c 'd' "\e][e f][][\][$HOME][abc])");
  CHECK(result.err == Contains("the job main exited with 0"));
  CHECK(folder.names().empty());
}

TEST_CASE_FIXTURE(Configured, "a --run that cannot start stops the agent's start") {
  CHECK(complaint({"--run", "no-such-program", "--log-level", "error"}) ==
        Contains("3 bellhop-agent: run no-such-prog"));
  CHECK(folder.names().empty());
}

TEST_CASE_FIXTURE(Configured, "the job main is asked to stop with the agent, and then made to") {
  output_of({"mkfifo", folder / "fifo"});
  const std::string script =
      "trap 'echo asked' TERM; echo $$ >$0; while :; do sleep 600 & wait; done";
  folder.write("main.sh", script);
  RunningAgent guest(
      {"--run", "sh -c '. \"$1\"' " + (folder / "fifo") + " " + (folder / "main.sh")});
  const Watch main_job(std::stoi(output_of({"cat", folder / "fifo"})));
  CHECK(guest.loop.wait(guest.agent.status()).counters.jobs == 1);

  guest.program.signal(SIGTERM);
  const Program::Result result = guest.program.wait();
  CHECK(result.status == 0);
  CHECK(result.out == "asked\n");
  CHECK(main_job.ends());
}

TEST_CASE_FIXTURE(Configured, "the agent raises its descriptor limit, and not its commands'") {
  const Program agent({"sh", "-c", "ulimit -Sn 100 && ulimit -Hn 900 && exec \"$@\"", "sh",
                       BELLHOP_AGENT, "--listen", folder / "a.sock"});
  Loop loop;
  const Agent client = loop.wait(connect(folder / "a.sock"));
  const std::string script = "ulimit -Sn; awk '/open files/ {print $4}' /proc/$PPID/limits";
  CHECK(loop.wait(client.exec(Command::shell(script))).out == "100\n900\n");
}

TEST_CASE_FIXTURE(Configured, "--cgroup takes only a cgroup, and creates nothing elsewhere") {
  CHECK(complaint({"--cgroup", "relative"}) ==
        Contains("2 bellhop-agent: --cgroup is an absolute path, or none"));
  for (const std::string& path : {folder.path(), folder / "new"}) {
    CHECK(complaint({"--cgroup", path}) == Contains("is not in a cgroup2 file system"));
  }
  CHECK(folder.names().empty());
}

TEST_CASE_FIXTURE(Configured, "all that main wrote is passed on before the agent stops with it") {
  const Program::Result result = result_of(
      {"--run", "sh -c 'head -c 3000000 /dev/zero; echo last >&2'", "--on-exit", "shutdown"});
  CHECK(result.out.size() == 3'000'000);
  CHECK(result.err == Contains("last\n"));
}

TEST_CASE_FIXTURE(Configured, "what main leaves running still writes where the agent does") {
  output_of({"mkfifo", folder / "fifo"});
  const std::string script = R"(sh -c 'echo early; (read go <$0; seq 100000; echo >$0) &' )";
  RunningAgent guest({"--run", script + (folder / "fifo")});
  Job job = guest.loop.wait(guest.agent.attach("main"));
  CHECK(guest.loop.wait(job.read()).value().bytes == "early\n");
  CHECK(guest.loop.wait(job.wait()).ok());
  guest.loop.wait(guest.agent.remove_job("main"));

  output_of({"sh", "-c", "echo >$0; read done <$0", folder / "fifo"});
  guest.program.signal(SIGTERM);
  CHECK(guest.program.wait().out.starts_with("early\n1\n2\n"));
}

TEST_CASE_FIXTURE(Configured, "an output that nobody reads holds up main, and not the agent") {
  output_of({"mkfifo", folder / "fifo"});
  Program agent({"sh", "-c", R"(exec "$@" 1<>$0)", folder / "fifo", BELLHOP_AGENT, "--listen",
                 folder / "a.sock", "--run", "yes"});
  Loop loop;
  const Agent client = loop.wait(connect(folder / "a.sock"));
  CHECK(loop.wait(client.exec(Command{"true"})).ok());
  agent.signal(SIGTERM);
  CHECK(agent.wait().status == 0);
}

TEST_CASE_FIXTURE(Configured,
                  "main finds a terminal where the agent has one, and a broken pipe too") {
  const Words agent = {BELLHOP_AGENT, "--listen", folder / "a.sock",
                       "--on-exit",   "shutdown", "--run"};
  Words words = agent;
  words.emplace_back("sh -c '[ -t 1 ] && [ -t 2 ] && seq 3'");
  Console console(words);
  console.expect("1\r\n2\r\n3\r\n");
  CHECK(console.program.wait().status == 0);

  words = {"sh", "-c", R"("$@" yes | head -1)", "sh"};
  words.insert(words.end(), agent.begin(), agent.end());
  CHECK(Program(words).wait().err == Contains("main was killed by SIGPIPE"));
}

TEST_CASE_FIXTURE(Configured, "a config file may quote whole values, and use capitals") {
  RunningAgent guest(
      with_config("Max-Jobs = \"8\"\nLOG-LEVEL = Warning\nDisable = 'SCAN'\nPeer-Auth = "
                  "Same-UID\nCgroup = None\n"
                  "listen = \"UNIX:" +
                  (folder / "b c.sock") +
                  "\"\n"
                  R"(env = "A=b c" # A note)"
                  "\n"
                  R"(env = 'B=$x "y"')"
                  "\n"
                  R"(env = "C=say \"hi\"")"
                  "\n"
                  R"(env = D="kept")"));
  const StatusReport status = guest.loop.wait(guest.agent.status());
  CHECK(status.limits.at("max_jobs") == 8);
  CHECK(status.listeners->at(0).address == "unix:" + (folder / "b c.sock"));
  CHECK(status.listeners->at(0).peer_auth == "same-uid");
  CHECK_FALSE(serves(guest, "scan"));
  CHECK(guest.loop.wait(guest.agent.exec(Command::shell(R"(echo "$A|$B|$C|$D")"))).out ==
        "b c|$x \"y\"|say \"hi\"|\"kept\"\n");
  CHECK(complaint(with_config("env = \"A=b c")) == Contains("--env takes NAME=VALUE"));
}

TEST_CASE_FIXTURE(Configured, "--user and --workdir hold for a command that names neither") {
  RunningAgent guest({"--user", "no-such-user", "--workdir", folder.path()});
  const std::string own_user = std::to_string(::geteuid()) + ":" + std::to_string(::getegid());
  CHECK(guest.loop.failure(guest.agent.exec(Command{"pwd"})).message() == Contains("no-such-user"));
  CHECK(guest.loop.wait(guest.agent.exec(Command{"pwd"}.user(own_user))).out ==
        folder.path() + '\n');
  CHECK(guest.loop.wait(guest.agent.exec(Command{"pwd"}.user(own_user).cwd("/"))).out == "/\n");
  CHECK(complaint({"--workdir", "src"}) == Contains("--workdir is an absolute path"));
  CHECK(complaint({"--user", ":users"}) == Contains("--user is a name or a uid"));
}

TEST_CASE_FIXTURE(Configured, "a quoted `run` is a whole command, unless a program has that name") {
  const auto output = [&](const std::string& command) {
    return result_of(with_config("on-exit = Shutdown\nrun = " + command)).out;
  };
  folder.write("my app", "#!/bin/sh\necho mine $1");
  ::chmod((folder / "my app").c_str(), 0755);
  CHECK(output("\"echo a 'b  c'\"") == "a b  c\n");
  CHECK(output("\"" + (folder / "my app") + "\"") == "mine\n");
  CHECK(output("'" + (folder / "my app") + "' 'x'") == "mine x\n");
}

TEST_CASE_FIXTURE(Configured, "a --run without its quotes is refused, with the cure") {
  CHECK(complaint({"--run", "/app", "serve"}) ==
        Contains(R"(write --run "/app serve ..." in double quotes)"));
}

TEST_CASE_FIXTURE(Configured,
                  "a config file that another user could change is refused, with the cure") {
  const Words flags = with_config("run = true\non-exit = shutdown\n");
  for (const std::string& path : {folder / "agent.conf", folder.path()}) {
    ::chmod(path.c_str(), 0775);
    const std::string said = complaint(flags);
    CHECK(said == Contains("2 bellhop-agent: " + path + " is writable by others"));
    output_of({"sh", "-c", said.substr(said.find("chmod"), said.find('\n') - said.find("chmod"))});
    CHECK(result_of(flags).status == 0);
  }
  const char* piped = R"(cat "$1" | "$0" --listen "$1.sock" --config /dev/stdin)";
  CHECK(Program({"sh", "-c", piped, BELLHOP_AGENT, folder / "agent.conf"}).wait().status == 0);
}

TEST_CASE_FIXTURE(Configured, "a limit for commands that cannot be enforced stops the start") {
  CHECK(complaint({"--commands-pids", "9"}) ==
        "3 bellhop-agent: a limit for commands needs a cgroup\n");
}

}  // namespace
}  // namespace bellhop::test
