#include "harness/binaries.hpp"
#include "harness/commands.hpp"
#include "vm/guest.hpp"

#include <fmt/format.h>

namespace bellhop::test {
namespace {

/// A guest in which another job runs throughout, and must come to no harm.
struct WithBystander : Guest {
  WithBystander() : Guest({.kernel_words = "-- " + keyed("--enable update")}) {}

  ExecResult run(Command command) { return loop.wait(agent().exec(command.user("worker"))); }

  void check_only_bystander_is_left() {
    poll_until([&] { return loop.wait(agent().stats()).commands.size() == 1; });
    loop.wait(bystander.write("alive"));
    loop.wait(bystander.close_stdin());
    CHECK(Transcript(loop, bystander).out == "alive");
    CHECK(loop.wait(bystander.wait()).ok());
  }

  Job bystander = loop.wait(agent().start(Command{"cat"}.open_stdin()));
};

TEST_CASE_FIXTURE(WithBystander, "a hog under a memory limit dies alone, and is reported so") {
  const ExecResult hog =
      run(Command::shell("sleep 600 & tail /dev/zero; echo survived").memory(32 << 20));
  CHECK(hog.reason == ExitReason::out_of_memory);
  CHECK(hog.limit == CommandLimit::memory);
  CHECK(hog.out.empty());
  CHECK(hog.peak_memory_bytes > 30U << 20U);
  CHECK(hog.peak_memory_bytes < 34U << 20U);

  const auto shown = bellhop({"exec", "--memory", "16M", "tail", "/dev/zero"});
  CHECK(shown.status == 137);
  CHECK(shown.err == Contains("at its --memory limit"));

  // The limit that all commands share is not the command's own.
  const ExecResult unlimited = run(Command{"tail", "/dev/zero"}.memory(1ULL << 40U));
  CHECK(unlimited.reason == ExitReason::out_of_memory);
  CHECK_FALSE(unlimited.limit);
  check_only_bystander_is_left();
}

TEST_CASE_FIXTURE(WithBystander,
                  "a fork bomb under a limit on processes dies alone, and is reported so") {
  const ExecResult bomb = run(Command::shell("f() { f | f & sleep 600; }; f").pids(20));
  CHECK(bomb.reason == ExitReason::too_many_processes);
  CHECK(bomb.limit == CommandLimit::pids);

  const auto shown =
      bellhop({"exec", "--pids-limit", "20", "sh", "-c", "f() { f | f & sleep 600; }; f"});
  CHECK(shown.status == 137);
  CHECK(shown.err == Contains("at its --pids-limit"));

  // This one goes off only after its command has exited, and after an update.
  sh("mkfifo -m 666 /tmp/go");
  Job late =
      loop.wait(agent().start(Command::shell("f() { f | f & }; (read _ </tmp/go; f) &").pids(20)));
  CHECK(loop.wait(late.wait()).ok());
  loop.wait(agent().update(another_build()));
  CHECK(loop.wait(agent().jobs()).back().background == 1);
  sh("echo >/tmp/go");
  poll_until([&] { return loop.wait(agent().jobs()).at(1).outcome->limit == CommandLimit::pids; });
  CHECK(bellhop({"jobs"}).out == Contains("exited 0, the rest killed at a limit"));
  check_only_bystander_is_left();
  loop.wait(agent().shutdown_machine(0ms));
  CHECK(last_words() == Contains("left running was killed at its pids limit"));
}

TEST_CASE_FIXTURE(WithBystander,
                  "a command within its limits runs, and is held to its share of a processor") {
  const ExecResult modest =
      run(Command::shell("true | true; echo fine").memory(32 << 20).pids(3).cpus(2));
  CHECK(modest.ok());
  CHECK(modest.out == "fine\n");
  CHECK_FALSE(modest.limit);

  const ExecResult plain = run(Command::shell("head -c 8000000 /dev/zero >/tmp/file"));
  CHECK(plain.peak_memory_bytes > 8'000'000U);
  CHECK_FALSE(plain.throttled_ms);

  constexpr const char* spin_until_throttled =
      R"(cd /sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup); cat cpu.max
      until grep -q 'nr_throttled [2-9]' cpu.stat; do :; done)";
  const ExecResult slowed = run(Command::shell(spin_until_throttled).cpus(0.1));
  CHECK(slowed.out == "10000 100000\n");
  CHECK(slowed.throttled_ms > 0U);
}

TEST_CASE_FIXTURE(WithBystander, "a daemon that has left its session is listed and killed") {
  run(Command::shell("(setsid sleep 600 &)"));
  poll_until([&] { return loop.wait(agent().jobs()).back().background == 1; });
  CHECK(bellhop({"kill", loop.wait(agent().jobs()).back().job}).status == 0);
  check_only_bystander_is_left();
  sh("while ls -d /sys/fs/cgroup/bellhop/command-* | sed 1d | grep -q .; do :; done");
}

TEST_CASE(
    "without a cgroup, a later session with a finished command's number is not taken for it") {
  Guest guest({.kernel_words = "-- " + keyed("--cgroup none")});
  guest.sh("mkfifo /tmp/go /tmp/end");
  Job old = guest.loop.wait(
      guest.agent().start(Command::shell("(read _ </tmp/go; exec setsid cat /tmp/end) &")));
  guest.loop.wait(old.wait());
  // The other session must start more than the 2 s later for which a pid is taken to be unused.
  guest.sh(fmt::format(
      R"(sleep 2.5; echo >/tmp/go; exec 3>/tmp/end; echo {} >/proc/sys/kernel/ns_last_pid
                          setsid sh -c 'echo $$ >/tmp/session; sleep 600 3>&- & echo $! >/tmp/other'; true)",
      old.pid() - 1));
  REQUIRE(guest.sh("cat /tmp/session") == fmt::format("{}\n", old.pid()));
  poll_until([&] { return !guest.loop.wait(guest.agent().jobs()).at(0).background; });
  guest.loop.wait(old.signal(Signal(SIGKILL).background()));
  CHECK_NOTHROW(guest.sh("kill -0 $(cat /tmp/other)"));
}

TEST_CASE("a limit whose controller the kernel lacks is refused, and the others hold") {
  Guest guest({.kernel_words = "cgroup_disable=memory -- " + keyed()});
  const Error error =
      guest.loop.failure(guest.agent().exec(Command{"touch", "/ran"}.memory(64 << 20)));
  CHECK(error.name() == "unsupported");
  CHECK(error.message() == Contains("cannot have the memory controller"));
  CHECK(guest.loop.wait(guest.agent().exec(Command{"test", "!", "-e", "/ran"}.pids(1))).ok());
  CHECK(guest.bellhop({"status"}).out == Contains("warning: commands may exhaust the machine"));
}

}  // namespace

}  // namespace bellhop::test
