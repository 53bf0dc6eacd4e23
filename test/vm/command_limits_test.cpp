#include "harness/binaries.hpp"
#include "harness/commands.hpp"
#include "vm/guest.hpp"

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
  CHECK(run(Command::shell("f() { f | f & sleep 600; }; (read _ </tmp/go; f) &").pids(20)).ok());
  loop.wait(agent().update(another_build()));
  CHECK(loop.wait(agent().jobs()).back().background == 1);
  sh("echo >/tmp/go");
  check_only_bystander_is_left();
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
