#include "client/shell.hpp"
#include "harness/commands.hpp"

#include <csignal>

namespace bellhop::test {
namespace {

constexpr const char* leave_a_sleeper = "sleep 600 & echo $!";

TEST_CASE_FIXTURE(Commands, "what a finished call left running is listed, and killed by its name") {
  sh("true");
  const pid_t pid = std::stoi(sh(leave_a_sleeper).out.str());
  const Watch sleeper(pid);
  const std::vector<JobInfo> jobs = loop.wait(agent.jobs());
  REQUIRE(jobs.size() == 1);
  CHECK(jobs[0].title == "/bin/sh -c "s + leave_a_sleeper);
  CHECK(jobs[0].background == 1);
  CHECK_FALSE(jobs[0].running);
  CHECK_FALSE(jobs[0].detached);
  CHECK(jobs[0].outcome.value().ok());

  CHECK(loop.wait(agent.call("exec.signal", params("job", jobs[0].job, "signal", "KILL", "tree",
                                                   true))) == R"({"spared": 1})"_json);
  CHECK_FALSE(sleeper.has_ended());
  loop.wait(agent.signal(jobs[0].job, Signal(SIGKILL).background()));
  CHECK(sleeper.ends());
  CHECK(job_names().empty());
  CHECK_NOTHROW(loop.wait(agent.signal(jobs[0].job, Signal(SIGKILL).background())));
}

TEST_CASE_FIXTURE(Commands,
                  "a forgotten job is listed for its processes, and gives way to its name") {
  Job first = start(Command::shell(leave_a_sleeper), "web");
  const Watch sleeper(std::stoi(Transcript(loop, first).out));
  CHECK(loop.wait(agent.jobs()).at(0).background == 1);
  loop.wait(agent.remove_job("web"));
  loop.failure(agent.start(Command{"true"}.user("no-such-user"), "web"));
  CHECK(job_names() == "web ");

  Job second = start(Command{"sleep", "600"}, "web");
  CHECK(second.started());
  loop.wait(second.signal(Signal(SIGKILL).background()));
  CHECK(loop.wait(second.wait()).signal == "SIGKILL");
  CHECK_FALSE(sleeper.has_ended());

  const JobInfo renamed = loop.wait(agent.jobs()).at(0);
  CHECK(renamed.pid == first.pid());
  loop.wait(agent.signal(renamed.job, Signal(SIGTERM).background()));
  CHECK(sleeper.ends());
}

TEST_CASE_FIXTURE(Commands, "a background process in another process group is found too") {
  const Watch timer(std::stoi(sh("timeout 600 sleep 600 & echo $!").out.str()));
  poll_until([&] { return loop.wait(agent.jobs()).at(0).background == 2; });
  loop.wait(agent.signal(loop.wait(agent.jobs()).at(0).job, Signal(SIGKILL).background()));
  CHECK(timer.ends());
  poll_until([&] { return job_names().empty(); });
}

TEST_CASE_FIXTURE(Shell, "jobs -a shows what was left running, and kill ends it") {
  const Watch sleeper(std::stoi(output({"exec", "sh", "-c", leave_a_sleeper})));
  CHECK(output({"jobs"}) == "JOB  PID  STATE  COMMAND\n");
  CHECK(output({"jobs", "-a"}) == Contains("exited 0, 1 left running  sh -c sleep 600 &"));

  const std::string name(json::parse(output({"jobs", "-a", "--json"})).at("job").as_string());
  output({"kill", "--no-tree", name});
  CHECK_FALSE(sleeper.has_ended());
  output({"kill", name});
  CHECK(sleeper.ends());
  CHECK(output({"jobs", "-a"}) == "JOB  PID  STATE  COMMAND\n");
}

}  // namespace

}  // namespace bellhop::test
