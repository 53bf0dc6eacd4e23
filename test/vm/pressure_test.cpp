#include "harness/commands.hpp"
#include "vm/guest.hpp"

namespace bellhop::test {
namespace {

TEST_CASE("with a budget of 8 MiB, a guest of 128 MiB outlasts an overload") {
  // With no timeout, the agent has to notice by itself that peers which it could not write to left.
  // The budget does not cover commands, and the default number of them would fill this guest.
  Guest guest({.kernel_words = "-- --listen vsock:1024 --no-auth --max-clients 65 --max-jobs 64 "
                               "--memory-budget-mib 8 --client-timeout-ms 0",
               .with_command = false,
               .memory_mib = 128});
  guest.connect_with(ConnectOptions()).close();
  guest.loop.settle();
  Program overload({BELLHOP_SOURCE "/tools/overload", "--connect", guest.address(), "mixed"});
  const Program::Result result = overload.wait(5min);
  CHECK_MESSAGE(result.status == 0, result.err);
  MESSAGE(result.out);
  CHECK(guest.loop.wait(guest.agent().status()).machine->oom_kills == 0);
}

TEST_CASE_FIXTURE(Guest, "the OOM killer takes a starting command without its protected agent") {
  sh("mkdir /sys/fs/cgroup/inner /tmp/dead");
  const Process dead_mount = begin(
      "exec 3<>/dev/fuse; mount -t fuse -o fd=3,rootmode=40000,user_id=0,group_id=0 x /tmp/dead; "
      "echo; cat");
  loop.wait(agent().start(Command::shell(
      "echo -1000 >/proc/self/oom_score_adj; echo 0 >/sys/fs/cgroup/inner/cgroup.procs; "
      "exec /bellhop-agent --listen vsock:1025 --no-auth --cgroup /sys/fs/cgroup/inner")));
  const Agent inner = loop.wait(connect(address(1025)));
  const std::string pid = std::to_string(loop.wait(inner.version()).pid);

  const Command stuck = Command{"true"}.cwd("/tmp/dead/within");
  Pending<ExecResult> victim = loop.start(inner.exec(stuck));
  sh("until child=$(cat /proc/" + pid +
     "/task/*/children) && score=/proc/${child% }/oom_score_adj"
     " && grep -qsx 0 $score; do :; done; echo 1000 >$score; echo f >/proc/sysrq-trigger");
  CHECK(victim.get().signal == "SIGKILL");

  CHECK(loop.wait(inner.exec(Command{"cat", "/proc/self/oom_score_adj"})).out == "0\n");
  CHECK(loop.failure(inner.exec(Command{"/none"})).message() ==
        "run /none: no such file or directory");
}

TEST_CASE_FIXTURE(Guest,
                  "short of threads, processes or descriptors, an agent says so and recovers") {
  sh("cd /sys/fs/cgroup; echo +pids >cgroup.subtree_control; mkdir tight; echo 1 >tight/pids.max");
  loop.wait(agent().start(Command::shell(
      "echo 0 >/sys/fs/cgroup/tight/cgroup.procs; ulimit -n 40; "
      "exec /bellhop-agent --listen vsock:1025 --no-auth --cgroup /sys/fs/cgroup/tight")));
  const Agent tight = loop.wait(connect(address(1025)));
  const auto allow_tasks = [&](const std::string& count) {
    sh("echo " + count + " >/sys/fs/cgroup/tight/pids.max");
  };

  CHECK(loop.failure(tight.exec(Command{"true"})).message() == Contains("no thread for starting"));
  CHECK(loop.failure(tight.read_file("/etc/passwd")).message() == Contains("no thread for file"));
  CHECK(loop.failure(tight.scan()).message() == Contains("no thread for scans"));
  CHECK(loop.wait(tight.status()).kill_scope == "cgroup");

  allow_tasks("2");
  const Error no_fork = loop.failure(tight.exec(Command{"true"}));
  CHECK(no_fork.message() == "start a process for true: resource temporarily unavailable");
  CHECK(sh("ls -d /sys/fs/cgroup/tight/*/") == "/sys/fs/cgroup/tight/agent/\n");

  allow_tasks("max");
  Process process = loop.wait(tight.spawn(
      Command::shell("(setsid sh -c 'echo $$; exec sleep 600' &) | head -1; sleep 600")));
  const std::string child = std::to_string(std::stoi(read_until(loop, process, "\n")));
  std::vector<Agent> callers;
  const Error no_descriptor = failure_of([&] {
    for (;;) loop.wait(callers.emplace_back(loop.executor(), address(1025)).ping());
  });
  CHECK(no_descriptor.message() == Contains("no descriptor left"));
  loop.wait(process.signal(Signal("KILL").tree()));
  sh("while [ -e /proc/" + child + " ]; do :; done");

  callers.clear();
  CHECK(loop.wait(loop.wait(connect(address(1025))).version()).pid > 1);
}

}  // namespace
}  // namespace bellhop::test
