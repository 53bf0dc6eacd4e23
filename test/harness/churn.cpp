#include "harness/churn.hpp"

#include <array>
#include <csignal>

namespace bellhop::test {
namespace {

Command endless_tree() { return Command::shell("sleep 600 & echo; exec sleep 600"); }

asio::awaitable<void> run_plainly(Agent agent) {
  const ExecResult result = co_await agent.exec(Command{"cat"}, "input");
  CHECK(result.out == "input");
}

asio::awaitable<void> fail_to_start(Agent agent) {
  try {
    Process process = co_await agent.spawn(Command{"/no/such"}.terminal());
    // TSan turns vfork into fork, and then a child can only tell of its failure by exiting.
    REQUIRE_MESSAGE(BELLHOP_TSAN, "a program that does not exist was started");
    const Outcome outcome = co_await process.wait();
    CHECK_FALSE(outcome.ok());
  } catch (const Error& error) {
    CHECK(error.name() == "not_found");
    CHECK(error.field() == "cmd");
  }
}

asio::awaitable<void> time_out(Agent agent) {
  const ExecResult result = co_await agent.exec(Command{"sleep", "600"}.timeout(1ms));
  CHECK(result.reason == ExitReason::timeout);
}

asio::awaitable<void> leave_a_child(Agent agent) {
  const ExecResult result = co_await agent.exec(Command::shell("sleep 0.02 &"));
  CHECK(result.ok());
}

asio::awaitable<void> cancel_midway(Agent agent) {
  Process process = co_await agent.spawn(endless_tree());
  co_await process.read();
}

asio::awaitable<void> cancel_on_terminal(Agent agent) {
  Process process = co_await agent.spawn(Command{"yes"}.terminal().open_stdin());
  co_await process.read();
}

asio::awaitable<void> kill_a_job(Agent agent) {
  Job job = co_await agent.start(endless_tree().open_stdin());
  co_await job.read();
  co_await job.signal(Signal(SIGKILL).tree());
  co_await job.wait();
}

asio::awaitable<void> remove_unread(Agent agent) {
  const Job job = co_await agent.start(Command{"yes"}.lossless().terminal());
  co_await job.signal(SIGKILL);
  const auto limit = std::chrono::steady_clock::now() + 1min;
  for (bool removed = false; !removed;) {
    REQUIRE(std::chrono::steady_clock::now() < limit);
    try {
      co_await agent.remove_job(job.name());
      removed = true;
    } catch (const Error& error) {
      REQUIRE(error.name() == "busy");
    }
  }
}

constexpr std::array endings = {run_plainly,   fail_to_start,      time_out,   leave_a_child,
                                cancel_midway, cancel_on_terminal, kill_a_job, remove_unread};

/// As a command sees the agent, which is its parent. Like `descriptors_of`, it leaves out TSan's
/// symbolizer and the two pipes to it.
constexpr const char* census = R"sh(
  read go
  children() { cat /proc/[0-9]*/stat 2>/dev/null | grep -c "^[0-9]* ($1) . $PPID "; }
  symbolizers=$(children llvm-symbolizer)
  echo descriptors $(($(ls /proc/$PPID/fd | wc -l) - 2 * symbolizers))
  echo children $(($(children '.*') - symbolizers))
  echo cgroups $(ls -d /sys/fs/cgroup/bellhop/*/ 2>/dev/null | wc -l))sh";

std::string take_census(Loop& loop, const Agent& agent) {
  Process process = loop.wait(agent.spawn(Command::shell(census).open_stdin()));
  loop.wait(process.write("\n"));
  std::string text;
  while (const auto chunk = loop.wait(process.read())) text += chunk->bytes;
  return text;
}

}  // namespace

void check_churn_leaves_nothing(Loop& loop, const Agent& agent,
                                const std::function<Agent()>& dial) {
  const std::string before = take_census(loop, agent);
  REQUIRE(before == Contains("children 1\n"));

  for (int round = 0; round < 100; ++round) {
    const Agent to_close = dial();
    auto running = loop.start(to_close.spawn(endless_tree()));
    std::vector<Pending<void>> others;
    others.reserve(endings.size());
    for (const auto ending : endings) others.push_back(loop.start(ending(agent)));
    const Process process = running.get();
    loop.start(to_close.exec(endless_tree()));  // This one is still starting.
    to_close.close();
    for (Pending<void>& other : others) other.get();
  }

  // Nothing tells a caller when the agent has finished clearing up.
  const auto limit = std::chrono::steady_clock::now() + 30s;
  std::string after;
  while ((after = take_census(loop, agent)) != before && std::chrono::steady_clock::now() < limit) {
  }
  CHECK(after == before);
  CHECK(loop.wait(agent.status()).counters.jobs == 0);
}

}  // namespace bellhop::test
