#include "harness/commands.hpp"

#include <csignal>

namespace bellhop::test {
namespace {

constexpr std::size_t mib = 1 << 20;

Command zeros(std::size_t bytes) {
  return Command{"head", "-c", std::to_string(bytes), "/dev/zero"};
}

TEST_CASE_FIXTURE(Commands,
                  "a job keeps the end of its output, and a reader is told what is lost") {
  const std::string all = numbers_to(400'000);
  finish(Command{"seq", "400000"}, "count");
  const Transcript kept = transcript("count", {10, 0});
  CHECK((kept.out == all.substr(all.size() - mib)));
  CHECK(kept.lost == all.size() - mib - 10);
}

TEST_CASE_FIXTURE(Commands, "a lossless job waits for its reader, past its own exit too") {
  SUBCASE("while it runs") {
    start(Command{"seq", "400000"}.lossless(), "count");
    CHECK((transcript("count").out == numbers_to(400'000)));
  }
  SUBCASE("with its last bytes still in the pipe") {
    finish(zeros(mib / 2 + 1000).lossless(), "zeros");
    CHECK(transcript("zeros").out.size() == mib / 2 + 1000);
  }
}

TEST_CASE("when jobs fill their half of the budget, finished ones lose their output first") {
  Commands guest({"--memory-budget-mib", "4"});
  Job running = guest.start(
      Command::shell("head -c 1048000 /dev/zero; echo . >&2; cat").open_stdin(), "running");
  read_until(guest.loop, running, ".");
  guest.finish(zeros(mib), "old");
  guest.finish(zeros(mib), "new");
  guest.loop.wait(running.close_stdin());

  const Transcript old = guest.transcript("old");
  CHECK(old.out.empty());
  CHECK(old.lost == mib);
  CHECK(guest.transcript("new").out.size() > mib * 3 / 4);
  CHECK(guest.transcript("running").lost == 0);
}

TEST_CASE("jobs do not take what calls already hold of the budget") {
  Commands guest({"--memory-budget-mib", "4"}, {BELLHOP_AGENT}, impatient());
  Job job = guest.start(Command::shell("read go; head -c 1000000 /dev/zero").open_stdin(), "late");
  const auto holding =
      guest.loop.start(guest.agent.exec(Command{"sleep", "600"}, noise(3'500'000)));
  poll_until([&] { return guest.loop.wait(guest.agent.jobs()).size() >= 2; });
  CHECK(guest.loop.failure(guest.agent.start(Command{"true"}.merge_stderr().lossless())).name() ==
        "busy");

  guest.loop.wait(job.close_stdin());
  poll_until([&] { return guest.loop.wait(guest.agent.status()).counters.jobs <= 1; });
  guest.agent.close();
  guest.agent = guest.loop.wait(connect(guest.socket));
  poll_until([&] { return guest.loop.wait(guest.agent.status()).counters.jobs == 0; });
  CHECK(guest.transcript("late").lost > 200'000);
}

TEST_CASE("a lossless job is promised its buffers, or refused") {
  Commands guest({"--memory-budget-mib", "6"}, {BELLHOP_AGENT}, impatient());
  guest.finish(zeros(mib / 4).lossless(), "owed");
  Job first = guest.start(Command{"cat"}.open_stdin().lossless());
  const Error refusal = guest.loop.failure(guest.agent.start(Command{"true"}.lossless()));
  CHECK(refusal.name() == "busy");
  CHECK(refusal.message() == Contains("lossless jobs may hold 2304 KiB"));

  guest.finish(zeros(4 * mib), "flood");
  CHECK(guest.transcript("flood").out.size() <= mib * 3 / 4);
  CHECK(guest.transcript("owed").lost == 0);
  guest.loop.wait(first.close_stdin());
  guest.loop.wait(first.wait());
  CHECK(guest.start(Command{"true"}.lossless()).started());
}

TEST_CASE("a new job takes the place of the one that finished first and owes nothing") {
  Commands guest({"--max-jobs", "3"});
  guest.finish(Command{"echo", "unread"}.lossless(), "owed");
  for (const char* name : {"a", "b", "c"}) guest.finish(Command{"true"}, name);
  CHECK(guest.sh("true").ok());
  CHECK(guest.job_names() == "owed b c ");
}

TEST_CASE("running jobs count toward the limit, and can be signalled at it") {
  Commands guest({"--max-jobs", "1"}, {BELLHOP_AGENT}, impatient());
  Job job = guest.start(Command{"sleep", "600"}, "only");
  CHECK(guest.loop.failure(guest.agent.exec(Command{"true"})).name() == "busy");
  CHECK(guest.loop.failure(guest.agent.start(Command{"true"})).name() == "busy");
  CHECK_FALSE(guest.start(Command{"sleep", "600"}, "only").started());
  guest.loop.wait(job.signal(SIGKILL));
  CHECK(guest.loop.wait(job.wait()).reason == ExitReason::signaled);
}

TEST_CASE("a lossless job that has ended holds only what it wrote") {
  Commands guest({"--memory-budget-mib", "8"});
  guest.finish(zeros(mib / 2 + 1000).lossless(), "unread");
  CHECK(guest.start(Command{"true"}.lossless()).started());
}

TEST_CASE("what a finished lossless job has just sent outlasts the floods of others") {
  Commands guest({"--memory-budget-mib", "8"});
  guest.start(zeros(100'000).lossless(), "sent");
  guest.transcript("sent");
  for (const char* name : {"a", "b", "c", "d", "e"}) guest.finish(zeros(2 * mib), name);
  CHECK(guest.transcript("sent").out.size() == 100'000);
}

TEST_CASE("commands past the limit wait their turn, and each runs once") {
  Commands guest({"--max-jobs", "2"});
  std::vector<Pending<ExecResult>> runs;
  const Command append = Command::shell("cat >>" + (guest.home / "runs"));
  runs.reserve(30);
  for (int i = 0; i < 30; ++i) runs.push_back(guest.loop.start(guest.agent.exec(append, "x")));
  for (auto& run : runs) CHECK(run.get().ok());
  CHECK(guest.home.read("runs") == std::string(30, 'x'));
}

TEST_CASE("reads and streams past the memory budget wait their turn") {
  Commands guest({"--memory-budget-mib", "8"});
  const std::string bytes = noise(3 << 20);
  guest.home.write("file", bytes);
  std::vector<Pending<std::string>> reads;
  reads.reserve(40);
  for (int i = 0; i < 40; ++i)
    reads.push_back(guest.loop.start(guest.agent.read_file(guest.home / "file")));
  for (auto& read : reads) CHECK((read.get() == bytes));
}

}  // namespace
}  // namespace bellhop::test
