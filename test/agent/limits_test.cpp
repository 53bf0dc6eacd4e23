// Limits need a cgroup, so the vm suite tests their effect.
#include "client/shell.hpp"
#include "harness/commands.hpp"

#include <bellhop/server.hpp>

namespace bellhop::test {
namespace {

TEST_CASE_FIXTURE(Commands, "a limit that cannot be enforced keeps the command from running") {
  const Command touch{"touch", home / "ran"};
  for (const Command& command :
       {Command(touch).memory(256 << 20), Command(touch).pids(9), Command(touch).cpus(0.5)}) {
    for (const Error& error :
         {loop.failure(agent.exec(command)), loop.failure(agent.spawn(command)),
          loop.failure(agent.start(command, "job"))}) {
      CHECK(error.name() == "unsupported");
      CHECK(error.message() ==
            Contains("cannot be enforced, so the command was not run: the agent has no cgroup"));
    }
  }
  CHECK_FALSE(std::filesystem::exists(home / "ran"));
  CHECK(job_names().empty());
}

TEST_CASE_FIXTURE(Commands, "a limit that is out of range is refused by its name") {
  const auto refusal = [&](const Command& command) {
    const Error error = loop.failure(agent.exec(command));
    return error.name() + " " + error.field();
  };
  CHECK(refusal(Command{"true"}.memory(0)) == "invalid_params memory_bytes");
  CHECK(refusal(Command{"true"}.memory(256)) == "invalid_params memory_bytes");
  CHECK(refusal(Command{"true"}.pids(0)) == "invalid_params pids");
  CHECK(refusal(Command{"true"}.pids(UINT64_MAX)) == "invalid_params pids");
  for (const double cpus : {0.0, -1.0, 1e300})
    CHECK(refusal(Command{"true"}.cpus(cpus)) == "invalid_params cpus");
}

TEST_CASE_FIXTURE(Shell, "the command names a limit that makes no sense") {
  CHECK(complaint({"exec", "--memory", "0", "true"}) ==
        Contains("125 bellhop: --memory must be 1M or more"));
  CHECK(complaint({"exec", "--memory", "lots", "true"}) == Contains("--memory takes a number"));
  CHECK(complaint({"exec", "--pids-limit", "0", "true"}) == Contains("--pids-limit must be 1"));
  CHECK(complaint({"exec", "--cpus", "0", "true"}) == Contains("--cpus must be 0.01"));
  CHECK(complaint({"exec", "--cpus", "nan", "true"}) == Contains("--cpus must be 0.01"));
  CHECK(complaint({"exec", "--kill-after", "1s", "true"}) == Contains("needs --timeout"));
  for (const char* size : {"256M", "256m", "256MB", "1GiB"}) {
    CHECK(complaint({"exec", "--memory", size, "true"}) ==
          Contains("125 bellhop: the limit `memory_bytes` cannot"));
  }
}

/// A script that stops itself once its trap is set. The timeout continues it, with SIGTERM pending.
Command trapping(const std::string& action, const std::string& rest) {
  return Command::shell("trap '" + action + "' TERM; kill -STOP $$; " + rest).timeout(1s);
}

TEST_CASE_FIXTURE(Commands, "kill_after lets a command that timed out clean up") {
  const ExecResult result = run(trapping("echo cleaned; exit 0", "").kill_after(10min));
  CHECK(result.out == "cleaned\n");
  CHECK(result.reason == ExitReason::timeout);
  CHECK(result.exit_code == 0);
  CHECK_FALSE(result.ok());
}

TEST_CASE_FIXTURE(Commands, "kill_after kills what outlasts SIGTERM") {
  SUBCASE("the command itself") {
    const ExecResult result = run(trapping("", "sleep 600").kill_after(10ms));
    CHECK(result.reason == ExitReason::timeout);
    CHECK(result.signal == "SIGKILL");
  }
  SUBCASE("a child, after the command has exited") {
    Process process = spawn(Command::shell("sh -c 'trap \"\" TERM; echo $$; exec sleep 600' & wait")
                                .timeout(1s)
                                .kill_after(500ms));
    const Watch child(std::stoi(read(process)));
    CHECK(loop.wait(process.wait()).signal == "SIGTERM");
    CHECK(child.ends());
  }
}

TEST_CASE_FIXTURE(Commands,
                  "kill_after reaches a child that has left the session, also at a stop") {
  const auto start_stubborn_child = [&](std::chrono::milliseconds kill_after) {
    Process process =
        spawn(Command::shell(R"(setsid sh -c 'trap "" TERM; echo $$; exec sleep 600' & wait)")
                  .timeout(1s)
                  .kill_after(kill_after));
    Watch child(std::stoi(read(process)));
    CHECK(loop.wait(process.wait()).reason == ExitReason::timeout);
    return child;
  };
  CHECK(start_stubborn_child(500ms).ends());

  const Watch child = start_stubborn_child(10min);
  CHECK(loop.wait(agent.jobs()).at(0).background == 1);
  program.signal(SIGTERM);
  CHECK(program.wait().status == 0);
  CHECK(child.ends());
}

TEST_CASE_FIXTURE(Shell, "exec exits 124 after --kill-after, as timeout does") {
  const auto result = bellhop({"exec", "--timeout", "1s", "--kill-after", "1m", "sh", "-c",
                               "trap 'echo bye; exit' TERM; kill -STOP $$"});
  CHECK(result.out == "bye\n");
  CHECK(result.status == 124);
}

struct ParamsOfOldExec {
  std::string cmd;
};
BOOST_DESCRIBE_STRUCT(ParamsOfOldExec, (), (cmd))

TEST_CASE("a limit for an agent that knows of none says that it needs a newer one") {
  Registry registry;
  registry.add(Method<ParamsOfOldExec>{"exec"}, [](const ParamsOfOldExec& /*params*/) {});
  Loop loop;
  const Folder home;
  Server old(loop.executor(), std::move(registry));
  old.listen(Listener(home / "a.sock"));
  const Error error =
      loop.failure(Agent(loop.executor(), home / "a.sock").exec(Command{"true"}.pids(5)));
  CHECK(error.name() == "unsupported");
  CHECK(error.message() == Contains("needs a newer agent"));
}

}  // namespace

}  // namespace bellhop::test
