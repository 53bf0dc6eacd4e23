#include "client/shell.hpp"
#include "support/words.hpp"

#include <csignal>

namespace bellhop::test {
namespace {

TEST_CASE_FIXTURE(Shell, "stats gives the machine's figures and each command's use") {
  Job job = loop.wait(
      agent.start(Command::shell("sleep 600 & echo; while :; do :; done"), R"(say "hi" \)"));
  loop.wait(job.read());
  poll_until([&] { return loop.wait(agent.stats()).commands.at(0).cpu_ms > 0; });

  const StatsReport report = loop.wait(agent.stats());
  CHECK(report.cpu.count == std::stoull(output_of({"getconf", "_NPROCESSORS_ONLN"})));
  CHECK(report.memory.available_bytes > 0);
  CHECK(report.memory.available_bytes < report.memory.total_bytes);
  REQUIRE(report.commands.size() == 1);
  CHECK(report.commands[0].job == job.name());
  CHECK(report.commands[0].pids == 2);
  CHECK(report.commands[0].memory_bytes > 0);

  CHECK(output({"stats"}) == Contains("  2  /bin/sh -c sleep 600 &"));
  CHECK(json::parse(output({"stats", "--json"})).at("commands").at(0).at("pid") == job.pid());
  CHECK(output({"stats", "--prometheus"}) ==
        Contains(R"(bellhop_command_pids{name="say \"hi\" \\)"));
  loop.wait(job.signal(Signal(SIGKILL).tree()));
  loop.wait(job.wait());
  poll_until([&] { return loop.wait(agent.stats()).commands.empty(); });
}

TEST_CASE_FIXTURE(Shell, "stats --watch goes on with rates, and ends at its timeout") {
  const Program watching(command({"stats", "--watch", "--interval", "10ms"}));
  poll_until([&] {
    loop.wait(agent.ping());
    return contains(watching.out_so_far(), "B/s");
  });
  CHECK(output({"stats", "--watch", "--json", "--timeout", "1s"}).starts_with("{\"uptime_ms\":"));
  CHECK(complaint({"stats", "--watch", "--prometheus"}) ==
        Contains("2 bellhop: --prometheus does not go"));
  CHECK(complaint({"stats", "--watch", "--interval", "0"}) == Contains("more than zero"));
}

TEST_CASE_FIXTURE(Shell, "a command's processor time never falls") {
  Job job = loop.wait(
      agent.start(Command::shell("(sh -c 'echo $$; while :; do :; done' &); exec sleep 600")));
  const pid_t orphan = std::stoi(loop.wait(job.read()).value().bytes);
  const auto usage = [&] { return loop.wait(agent.stats()).commands.at(0); };
  poll_until([&] { return usage().cpu_ms >= 100; });
  ::kill(orphan, SIGKILL);
  poll_until([&] { return usage().pids == 1; });
  CHECK(usage().cpu_ms >= 100);
  loop.wait(job.signal(SIGKILL));
}

TEST_CASE("stats shows no command line where exec is off") {
  RunningAgent running({"--disable", "exec", "--run", "sleep 600"});
  CHECK(running.loop.wait(running.agent.stats()).commands.at(0).title == "");
}

TEST_CASE("stats can be switched off") {
  RunningAgent running({"--disable", "stats"});
  CHECK(running.loop.failure(running.agent.stats()).name() == "unknown_method");
}

}  // namespace

}  // namespace bellhop::test
