#include "harness/binaries.hpp"
#include "vm/scenarios.hpp"

namespace bellhop::test {
namespace {

/// A root on ext4, a second disk at /data, and at /inner a loop device whose file is on /data. The
/// loop device is mounted before /data's last mount, so the order of the mounts is misleading.
struct WithLoopMount {
  static Guest::Image image(const Folder& disks) {
    make_ext4(disks / "data", "64M");
    make_ext4(disks / "inner", "8M");
    return {.kernel_words = "-- " + keyed("--enable update"),
            .files = {disks / "inner:/inner.img", BELLHOP_SPLICE_COPY ":/bin/splice-copy"},
            .rig_options = {"--root=" + (disks / "root"), "--disk=" + (disks / "data")}};
  }

  WithLoopMount() {
    guest.sh(R"(mkdir /first /data /inner; mount /dev/vdb /first; mv /inner.img /first
                losetup /dev/loop0 /first/inner.img; mount /dev/loop0 /inner
                mount /dev/vdb /data; umount -l /first)");
  }

  bool is_frozen() { return loop.wait(agent.status()).machine.value().frozen.value(); }

  Folder disks;
  Guest guest{image(disks)};
  Loop& loop = guest.loop;
  const Agent& agent = guest.agent();
};

TEST_CASE_FIXTURE(WithLoopMount,
                  "disks that are copied while frozen under heavy writes are clean") {
  std::vector<Process> writers;
  for (const std::string place : {"/root", "/data", "/inner"}) {
    writers.push_back(guest.begin("cd " + place + R"(; while :; do
        mkdir -p $((i += 1))/a; cp /bin/busybox $i/a/; rm -rf $((i - 2)); [ $i = 2 ] && echo; done)"));
  }
  CHECK(guest.bellhop({"freeze", "--timeout", "10m"}).out ==
        "frozen /inner\nfrozen /data\nfrozen /\n");
  for (const std::string name : {"root", "data"}) {
    std::filesystem::copy_file(disks / name, disks / (name + ".copy"));
    check_is_clean(disks / (name + ".copy"));
  }
  output_of(
      {"/sbin/debugfs", "-R", "dump /inner.img " + (disks / "inner.copy"), disks / "data.copy"});
  check_is_clean(disks / "inner.copy");

  // More writes than the agent has threads for them.
  std::vector<Pending<void>> writes;
  writes.reserve(10);
  for (int count = 0; count < 10; ++count)
    writes.push_back(loop.start(agent.write_file("/data/late" + std::to_string(count), "x")));
  CHECK(guest.bellhop({"ping"}).status == 0);
  CHECK(guest.bellhop({"status"}).out == Contains("disks frozen"));
  CHECK(loop.wait(agent.freeze(10min)).frozen.size() == 3);
  CHECK(loop.failure(agent.update(another_build())).message() == "the file systems are frozen");
  CHECK_FALSE(writes.front().done());

  const auto thawed = guest.bellhop({"thaw"});
  CHECK(thawed.status == 0);
  CHECK(thawed.out == "thawed /\nthawed /data\nthawed /inner\n");
  CHECK_NOTHROW(writes.front().get());
  CHECK_FALSE(is_frozen());
  CHECK(loop.wait(agent.thaw()).thawed.empty());
}

TEST_CASE_FIXTURE(WithLoopMount, "a freeze ends at its timeout, at a restore and at a shutdown") {
  guest.sh("sync");
  CHECK(loop.failure(agent.freeze(0ms)).field() == "timeout_ms");
  loop.wait(agent.freeze(10min));
  loop.wait(agent.freeze(1ms));
  guest.sh("echo >/data/after-timeout");
  loop.wait(agent.freeze(10min));  // Too late to extend it.
  const auto late = guest.bellhop({"thaw"});
  CHECK(late.status == 1);
  CHECK(late.err == Contains("the freeze had already ended"));

  loop.wait(agent.freeze(10min));
  guest.reset_connections();
  loop.wait(agent.restored(Clone().hostname("clone")));
  CHECK_FALSE(is_frozen());
  CHECK(guest.sh("echo >/inner/after-restore; cat /etc/hosts") == Contains("clone"));
  loop.wait(agent.freeze(10min));
  CHECK_FALSE(loop.wait(agent.thaw()).ended_early);
  CHECK(loop.wait(agent.thaw()).ended_early);  // As for the second of two callers.
  loop.wait(agent.freeze(10min));
  guest.sh("fsfreeze --unfreeze /data");
  CHECK(loop.wait(agent.thaw()).ended_early);

  guest.sh("echo old >/etc/machine-id; fsfreeze --freeze /");
  loop.wait(agent.restored());
  CHECK(guest.sh("cat /etc/machine-id").size() == 33);

  loop.wait(agent.freeze(10min));
  guest.sh("kill 1");
  guest.last_words();
  check_is_clean(disks / "data");
}

TEST_CASE_FIXTURE(WithLoopMount, "a command that waits in a splice does not hold a freeze up") {
  Process copy =
      loop.wait(agent.spawn(Command::shell("exec splice-copy >/data/copy").open_stdin()));
  loop.wait(copy.write("before "));
  guest.sh(
      "until [ -s /data/copy ] && grep -q '^State:.S' /proc/$(pidof splice-copy)/status; do :; "
      "done");
  CHECK(loop.wait(agent.freeze(30s)).frozen.size() == 3);
  CHECK_FALSE(loop.wait(agent.thaw()).ended_early);

  loop.wait(copy.write("after"));
  copy.close_stdin();
  CHECK(loop.wait(copy.wait()).ok());
  CHECK(guest.sh("cat /data/copy") == "before after");
}

TEST_CASE_FIXTURE(WithLoopMount, "a thaw answers while a freeze is stuck in a sync") {
  // The loop device's writes wait for /data, which the thaw cannot reach while it is covered.
  guest.sh("sync; fsfreeze --freeze /data; echo >/inner/unwritten");
  CHECK(loop.failure(agent.freeze(200ms)).name() == "timeout");
  guest.sh("mount -t tmpfs cover /data");
  CHECK(loop.wait(agent.thaw()).thawed.empty());
  CHECK(is_frozen());

  guest.sh("umount /data; fsfreeze --unfreeze /data");
  poll_until([&] { return !is_frozen(); });
}

TEST_CASE_FIXTURE(WithLoopMount,
                  "a disk that cannot be reached fails the freeze, and nothing stays frozen") {
  guest.sh("mount -t tmpfs cover /data");
  CHECK(loop.failure(agent.freeze()).message() == "freeze /data: another mount covers it");
  CHECK_FALSE(is_frozen());

  // A freeze that is stuck behind a disk which another program has frozen.
  guest.sh("umount /data; sync; fsfreeze --freeze /data; echo >/inner/unwritten");
  CHECK(loop.failure(agent.freeze(200ms)).message() ==
        Contains("came before the file systems had frozen"));
  CHECK(loop.wait(agent.thaw()).thawed.at(0) == "/data");
  poll_until([&] { return !is_frozen(); });

  // As after an agent that was killed during a freeze.
  guest.sh("fsfreeze --freeze /inner");
  CHECK(loop.wait(agent.thaw()).thawed == std::vector<Bytes>{"/inner"});
}

}  // namespace

}  // namespace bellhop::test
