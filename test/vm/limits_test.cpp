#include "harness/commands.hpp"
#include "vm/guest.hpp"

namespace bellhop::test {
namespace {

struct SmallGuest : Guest {
  SmallGuest() : Guest({.with_command = false, .memory_mib = 128}) {}

  static Command as_worker(const std::string& script) {
    return Command::shell(script).user("worker");
  }

  std::uint64_t events(const std::string& file, const std::string& name) {
    const std::string text = "\n" + loop.wait(agent().read_file("/sys/fs/cgroup/bellhop/" + file));
    return std::stoull(text.substr(text.find("\n" + name + " ") + name.size() + 2));
  }

  /// Pings, kills a job, and removes a file.
  void check_serves(Job& job) {
    loop.wait(agent().ping());
    loop.wait(agent().write_file("/run/note", "x"));
    loop.wait(agent().remove("/run/note"));
    loop.wait(job.signal(Signal(SIGKILL).tree()));
    loop.wait(job.wait());
    // That waits only for the first process. The others hold their memory until they have exited.
    poll_until([&] { return events("cgroup.events", "populated") == 0; });
    CHECK(sh("echo served") == "served\n");
  }
};

TEST_CASE_FIXTURE(SmallGuest,
                  "a guest of 128 MiB outlasts a user who fills its memory with files") {
  const ExecResult filled =
      loop.wait(agent().exec(as_worker("cat /dev/zero >/dev/shm/a; cat /dev/zero >/tmp/b")));
  CHECK(filled.err.str() == Contains("No space left on device"));
  Job job = loop.wait(agent().start(as_worker("sleep 600")));
  check_serves(job);
  loop.wait(agent().remove("/dev/shm/a"));
  sh("rm /tmp/b; head -c 8000000 /dev/zero >/tmp/c");
}

TEST_CASE_FIXTURE(SmallGuest, "a guest of 128 MiB outlasts a memory hog") {
  CHECK(loop.wait(agent().exec(as_worker("exec tail /dev/zero"))).reason ==
        ExitReason::out_of_memory);
  CHECK(events("memory.events", "oom") > 0);
  Job job = loop.wait(agent().start(as_worker("while :; do tail /dev/zero; done")));
  const std::uint64_t before = events("memory.events", "oom");
  poll_until([&] { return events("memory.events", "oom") > before; });
  check_serves(job);
}

TEST_CASE_FIXTURE(SmallGuest, "a guest of 128 MiB outlasts a fork bomb") {
  // As root, since another user's would end at RLIMIT_NPROC, short of the agent's limits.
  Job job = loop.wait(agent().start(Command::shell("f() { f | f & sleep 600; }; f 2>&-")));
  poll_until([&] { return events("pids.events", "max") + events("memory.events", "oom") > 0; });
  check_serves(job);
}

TEST_CASE_FIXTURE(SmallGuest, "a guest of 128 MiB outlasts as many commands as it takes") {
  for (int count = 0; count < 255; ++count) {
    loop.wait(agent().start(as_worker("head -c 100000 /dev/zero; exec sleep 600")));
  }
  // The limit must be what runs out, and not the machine.
  const ExecResult hog = loop.wait(agent().exec(as_worker("exec tail /dev/zero")));
  CHECK_MESSAGE(events("memory.events", "oom") > 0, to_json(hog),
                loop.wait(agent().read_file("/proc/meminfo")),
                loop.wait(agent().read_file("/sys/fs/cgroup/bellhop/memory.max")));
  for (const JobInfo& job : loop.wait(agent().jobs()))
    loop.wait(agent().signal(job.job, Signal(SIGKILL).tree()));
  CHECK(sh("echo served") == "served\n");
}

TEST_CASE("memory that the machine gains is added to the default limit") {
  Guest guest(
      {.kernel_words = "movablecore=320M -- " + keyed("--enable update"), .memory_mib = 512});
  const std::string state = "/sys/devices/system/memory/memory2/state";
  const auto limit = [&] { return std::stoull(guest.sh("cat /sys/fs/cgroup/bellhop/memory.max")); };
  guest.sh("echo offline >" + state);
  // The new agent takes the smaller machine for its starting point.
  guest.loop.wait(guest.agent().update(guest.loop.wait(guest.agent().read_file("/bellhop-agent"))));
  const std::uint64_t before = limit();
  guest.sh("echo online >" + state);
  CHECK(limit() == before + (128 << 20));
}

TEST_CASE("the limits for commands can be set, and switched off") {
  Guest guest({.kernel_words = "-- " + keyed("--commands-memory-mib 100 --commands-pids 0")});
  CHECK(guest.sh("cd /sys/fs/cgroup/bellhop; cat memory.max pids.max") == "104857600\nmax\n");
}

}  // namespace
}  // namespace bellhop::test
