#include "harness/churn.hpp"
#include "harness/commands.hpp"
#include "vm/guest.hpp"

#include <csignal>

namespace bellhop::test {
namespace {

/// Prints the pid of a child that has left both the session and the family tree.
constexpr const char* escape = "(setsid sh -c 'echo $$; exec sleep 600' &) | head -1; ";

constexpr const char* own_cgroup = "cd /sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup); ";

/// Returns once `pid` is gone, and so are the cgroups of all other commands.
void wait_for_cleanup(Guest& guest, int pid) {
  guest.sh("while [ -e /proc/" + std::to_string(pid) +
           " ] || [ $(ls -d /sys/fs/cgroup/bellhop/*/ | wc -l) != 1 ]; do :; done");
}

TEST_CASE_FIXTURE(Guest, "with a cgroup, a double-forked setsid child dies with its command") {
  CHECK(loop.wait(agent().status()).kill_scope == "cgroup");
  const auto spawn = [&](const std::string& first, std::chrono::milliseconds timeout) {
    return loop.wait(agent().spawn(Command::shell(first + escape + "sleep 600").timeout(timeout)));
  };
  const auto child_of = [&](Process& process) {
    return std::stoi(read_until(loop, process, "\n"));
  };

  Process timed = spawn("", 3s);
  int child = child_of(timed);
  CHECK(loop.wait(timed.wait()).reason == ExitReason::timeout);
  wait_for_cleanup(*this, child);

  Process signalled = spawn("", 0s);
  child = child_of(signalled);
  loop.wait(signalled.signal(Signal(SIGTERM).tree()));
  wait_for_cleanup(*this, child);

  Process moved = begin("echo 0 >/sys/fs/cgroup/cgroup.procs; echo; exec sleep 600");
  loop.wait(moved.signal(Signal(SIGTERM).tree()));
  CHECK(loop.wait(moved.wait()).signal == "SIGTERM");

  Process nested = spawn(own_cgroup + "mkdir -p a/b; echo 0 >a/b/cgroup.procs; "s, 0s);
  child = child_of(nested);
  reset_connections();
  CHECK(loop.failure(nested.wait()).name() == "disconnected");
  wait_for_cleanup(*this, child);
}

TEST_CASE_FIXTURE(
    Guest, "without cgroup.kill, as before Linux 5.14, a tree that forks without rest dies too") {
  const std::string script =
      own_cgroup + "mount --bind /dev/full cgroup.kill; mkdir a; echo 0 >a/cgroup.procs; "s +
      "(setsid sh -c 'while :; do sleep 600 & done' &); " + escape + "sleep 600";
  Process process = loop.wait(agent().spawn(Command::shell(script)));
  const int child = std::stoi(read_until(loop, process, "\n"));
  process.cancel();
  wait_for_cleanup(*this, child);
}

TEST_CASE_FIXTURE(Guest, "a child that is left behind keeps its cgroup until it ends") {
  const std::string child = sh(escape);
  CHECK(sh("ls -d /sys/fs/cgroup/bellhop/*/ | wc -l") == "2\n");
  sh("kill " + child);
  wait_for_cleanup(*this, std::stoi(child));

  sh("mount -t tmpfs none /sys/fs/cgroup");
  CHECK(sh("cat /proc/self/cgroup") == Contains("/bellhop/command-"));
}

TEST_CASE("a memory hog is reported as such, and the agent lives") {
  std::string flags;
  SUBCASE("by its cgroup") {}
  SUBCASE("without one") { flags = "--cgroup none"; }
  Guest guest({.kernel_words = "-- " + keyed(flags)});
  const auto run = [&](const char* script) {
    return guest.loop.wait(guest.agent().exec(Command::shell(script).user("worker")));
  };
  Process bystander = guest.begin("echo; read go; kill -KILL $$");

  const ExecResult hog = run("exec tail /dev/zero");
  CHECK(hog.reason == ExitReason::out_of_memory);
  CHECK(hog.exit_code == 137);
  CHECK(hog.peak_rss_bytes > 100 << 20);
  bystander.close_stdin();
  CHECK(guest.loop.wait(bystander.wait()).reason == ExitReason::signaled);

  CHECK(run("tail /dev/zero; exit $?").reason == ExitReason::out_of_memory);
  CHECK(run("tail /dev/zero; true").ok());
  CHECK(run("kill -KILL $$").reason == ExitReason::signaled);
  CHECK(guest.loop.wait(guest.agent().status()).machine->oom_kills == 3);
}

TEST_CASE_FIXTURE(Guest, "a thousand commands leave no descriptor, zombie or cgroup") {
  const auto dial = [&] { return connect_with(ConnectOptions().key(image_key())); };
  check_churn_leaves_nothing(loop, agent(), dial);
}

}  // namespace
}  // namespace bellhop::test
