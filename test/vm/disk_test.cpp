#include "vm/scenarios.hpp"

namespace bellhop::test {
namespace {

/// A guest whose root is on ext4, with a second ext4 at /data.
struct WithDisks {
  static Guest::Image image(const Folder& disks) {
    make_ext4(disks / "data", "64M");
    make_ext4(disks / "inner", "3M");
    return {.files = {disks / "inner:/inner"},
            .rig_options = {"--root=" + (disks / "root"), "--disk=" + (disks / "data")}};
  }

  WithDisks() { guest.sh("mkdir /data; mount /dev/vdb /data; echo kept | tee /note >/data/note"); }

  void check_disks() {
    guest.last_words();
    for (const char* name : {"root", "data"}) {
      CAPTURE(name);
      check_is_clean(disks / name);
      CHECK(output_of({"/sbin/debugfs", "-R", "cat /note", disks / name}) == "kept\n");
    }
  }

  Folder disks;
  Guest guest{image(disks)};
};

TEST_CASE_FIXTURE(WithDisks, "a shutdown leaves every disk clean, so the image boots read-only") {
  const Process writer =
      guest.begin("trap '' TERM; exec 3>/open 4>/data/open; rm /open; echo; cat");
  Upload unfinished = guest.loop.wait(guest.agent().upload("/data/unfinished"));
  guest.loop.wait(unfinished.write("part"));
  guest.sh(R"(cd /data; mkdir upper work '/over lay'
              mount -t overlay -o lowerdir=/etc,upperdir=upper,workdir=work none '/over lay'
              echo >'/over lay/new'; mount -t tmpfs cover /data)");
  guest.loop.wait(guest.agent().shutdown_machine(100ms));
  check_disks();

  Guest again({.rig_options = {"--root=" + (disks / "root:ro")}});
  CHECK(again.sh("cat /note") == "kept\n");
}

TEST_CASE_FIXTURE(WithDisks, "a swap file and a loop device do not keep a disk from being clean") {
  guest.sh(R"(cd /data; dd if=/dev/zero of=swap bs=1M count=4; mkswap swap; swapon swap
              mkdir /mnt; losetup /dev/loop0 /inner; mount /dev/loop0 /mnt; echo >/mnt/file)");
  guest.loop.wait(guest.agent().shutdown_machine());
  check_disks();
  output_of({"/sbin/debugfs", "-R", "dump /inner " + (disks / "used"), disks / "root"});
  check_is_clean(disks / "used");
}

TEST_CASE_FIXTURE(WithDisks, "a crash of PID 1 leaves the disks clean too") {
  guest.crash_agent();
  check_disks();
}

}  // namespace
}  // namespace bellhop::test
