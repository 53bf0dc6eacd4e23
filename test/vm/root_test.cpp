// Boots with no shell: the agent alone is in the initramfs, with the kernel's modules.
#include "harness/binaries.hpp"
#include "vm/scenarios.hpp"

namespace bellhop::test {
namespace {

/// A small root with busybox, and whatever files and further disks a test adds.
struct Disks {
  void add_file(const std::string& path, std::string_view text) {
    const std::string name = "file" + std::to_string(files.size());
    folder.write(name, text);
    files.push_back(folder / name + ":" + path);
  }

  void add_disk(const std::string& name, const Words& mke2fs_options = {}) {
    make_ext4(folder / name, "16M", mke2fs_options);
    more_options.push_back("--disk=" + (folder / name));
  }

  /// The empty `hostname=` takes back that of the rig.
  Guest::Image image(const std::string& kernel_words, const std::string& flags = {}) const {
    Words options = more_options;
    options.push_back("--root=" + (folder / "root") + (is_shared ? ":ro" : ""));
    return {.kernel_words = "hostname= " + kernel_words + " -- " + keyed(flags),
            .files = files,
            .rig_options = options,
            .agent_alone = true};
  }

  Folder folder;
  Words files;
  Words more_options;
  bool is_shared = true;
};

std::string warnings_of(Guest& guest) {
  const MachineReport machine = guest.loop.wait(guest.agent().status()).machine.value();
  std::string text;
  for (const Bytes& warning : machine.warnings.value()) text += warning.str() + '\n';
  return text;
}

TEST_CASE_FIXTURE(Disks,
                  "a read-only root gets its hostname, hosts, /tmp and all that fstab lists") {
  add_disk("labelled", {"-L", "my data"});
  add_disk("other", {"-U", "0123abcd-4567-49ef-8123-456789abcdef"});
  make_ext4(folder / "inner", "2M");
  files.push_back(folder / "inner:/inner.img");
  add_file("/etc/hostname", "\xEF\xBB\xBF# The name\r\n box \r\n");
  for (const char* path : {"/data/.keep", "/mnt/.keep", "/srv/.keep"}) add_file(path, "");
  add_file("/etc/fstab",
           "/dev/vda / ext4 defaults 0 1\r\n"
           "proc /proc proc defaults 0 0\r\n"
           "UUID=0123ABCD-4567-49EF-8123-456789ABCDEF /data/other auto noexec 0 2\r\n"
           "\tLABEL=my\\040data   /data\text4 defaults,noatime 0 2\r\n"
           "LABEL=absent /gone ext4 nofail 0 2\r\n"
           "tmpfs /dev/shm tmpfs size=4m\r\n"
           "/inner.img /mnt auto loop\r\n"
           "/data/other /srv none bind,ro\r\n"
           "none /tmp/work tmpfs\r\n"
           "/gone.img none swap sw\r\n");
  Guest guest(image("root=/dev/vda", "--enable update"));

  CHECK(guest.sh("hostname; hostname -i; ping -c1 localhost >/dev/null") == "box\n127.0.1.1\n");
  CHECK(guest.sh("for d in / /etc /tmp /tmp/work /run/lock /data /data/other /mnt /srv; do touch "
                 "$d/new 2>&- && echo "
                 "$d; done; true") == "/tmp\n/tmp/work\n/run/lock\n/data\n/data/other\n");
  const std::string mounts = guest.sh("cat /proc/mounts");
  for (const char* mount : {"/dev/vdb /data ext4 rw,noatime", "/dev/vdc /data/other ext4 rw,noexec",
                            "/dev/vdc /srv ext4 ro,noexec", "/dev/loop0 /mnt ext4 ro",
                            "/dev/shm tmpfs rw,nosuid,nodev,relatime,size=4096k"}) {
    CHECK(mounts == Contains(mount));
  }
  CHECK(guest.loop.failure(guest.agent().list("/run/initramfs", ReadOptions().user("worker")))
            .name() == "permission_denied");
  const std::string warnings = warnings_of(guest);
  CHECK(
      warnings.starts_with("/etc/fstab, line 5: there is no device LABEL=absent; the disks are "));
  CHECK(warnings == Contains("line 10: swap to /gone.img"));
  CHECK(std::ranges::count(warnings, '\n') == 2);

  guest.loop.wait(guest.agent().restored(Clone().hostname("clone").dns("192.0.2.53")));
  CHECK(guest.sh("hostname -i; cat /etc/resolv.conf") == "127.0.1.1\nnameserver 192.0.2.53\n");

  // The binary is still in the initramfs.
  CHECK(guest.loop.wait(guest.agent().version()).build_identity_status == BuildIdentity::verified);
  CHECK(guest.loop.wait(guest.agent().update(another_build())).exe_path ==
        "/run/initramfs/bellhop-agent");
  CHECK(warnings_of(guest) == warnings);

  guest.loop.wait(guest.agent().shutdown_machine());
  CHECK(guest.last_words() == Contains("warning: /etc/fstab, line 5"));
  check_is_clean(folder / "labelled");
}

TEST_CASE_FIXTURE(
    Disks, "an overlay on a device keeps its changes, and leaves a writable image untouched") {
  is_shared = false;
  add_disk("changes", {"-L", "changes"});
  add_file("/etc/agent.conf", "overlay = LABEL=changes\n");
  std::string image_hash;
  for (const char* expected : {"boot\n", "boot\nboot\n"}) {
    Guest guest(image("root=/dev/vda rw rootflags=nosuid", "--config /etc/agent.conf"));
    CHECK(guest.sh("cat /proc/mounts") == Contains("overlay / overlay rw,nosuid,"));
    CHECK(guest.sh("echo boot >>/boots; cat /boots") == expected);
    CHECK(guest.sh("hostname; stat -c %a / /tmp") == "localhost\n755\n1777\n");
    CHECK(warnings_of(guest).empty());
    CHECK(guest.loop.wait(guest.agent().freeze()).frozen ==
          std::vector<Bytes>{"/run/overlay/store"});
    guest.loop.wait(guest.agent().shutdown_machine());
    guest.last_words();
    check_is_clean(folder / "changes");
    const std::string hash = sha256_of(folder.read("root"));
    CHECK((image_hash.empty() || hash == image_hash));
    image_hash = hash;
  }
  CHECK(output_of({"/sbin/debugfs", "-R", "cat /boots", folder / "root"}).empty());
}

TEST_CASE_FIXTURE(Disks, "a read-only root that has the agent's files can still be remounted") {
  is_shared = false;
  for (const char* path : {"/etc/hosts", "/etc/resolv.conf"}) add_file(path, "");
  add_file("/etc/fstab", "nonsense\n");
  Guest guest(image("root=/dev/vda fstab=no", "--dns 192.0.2.53"));
  guest.loop.wait(guest.agent().restored(Clone().hostname("clone").dns("192.0.2.54")));
  CHECK(guest.sh("hostname -i; cat /etc/resolv.conf") == "127.0.1.1\nnameserver 192.0.2.54\n");
  guest.sh("mount -o remount,rw /; echo kept >/etc/note");
  guest.loop.wait(guest.agent().shutdown_machine());
  guest.last_words();
  CHECK(output_of({"/sbin/debugfs", "-R", "cat /etc/note", folder / "root"}) == "kept\n");
}

TEST_CASE_FIXTURE(Disks,
                  "files in an overlay in memory cannot take all of it, nor keep a clone's id") {
  add_file("/etc/machine-id", "old\n");
  Guest guest(image("root=/dev/vda", "--overlay tmpfs"));
  CHECK(guest.sh("cat /dev/zero 2>&1 >/fill; cat /dev/zero 2>&1 >/dev/shm/fill; echo served") ==
        "cat: write error: No space left on device\ncat: write error: No space left on "
        "device\nserved\n");
  CHECK(guest.loop.wait(guest.agent().status()).machine->oom_kills == 0);
  guest.loop.wait(guest.agent().restored(Clone().hostname("clone")));
  CHECK(guest.sh("hostname -i; wc -c </etc/machine-id") == "127.0.1.1\n33\n");
  CHECK(warnings_of(guest).empty());
}

TEST_CASE_FIXTURE(Disks, "a kernel with compressed modules boots, and rw makes its root writable") {
  is_shared = false;
  more_options.emplace_back("--kernel=linux-image-6.12-cloud-amd64");
  add_file("/etc/hostname", "image\n");
  Guest guest(image("root=/dev/vda rw rootflags=noatime hostname=given"));
  CHECK(guest.sh("echo kept >/note; hostname; grep ' / ' /proc/mounts") ==
        "given\n/dev/vda / ext4 rw,noatime 0 0\n");
  CHECK(warnings_of(guest).empty());
  guest.loop.wait(guest.agent().shutdown_machine());
  guest.last_words();
  check_is_clean(folder / "root");
}

TEST_CASE_FIXTURE(Disks, "a step of the boot that was asked for stops it, and is named") {
  folder.write("blank", std::string(1 << 20, '\0'));
  more_options.push_back("--disk=" + (folder / "blank"));
  add_file("/etc/fstab", "# Ours\nnone /tmp nosuchfs defaults\n");
  const auto console_after = [&](const std::string& words, const std::string& flags = {}) {
    return Guest(image(words, flags)).last_words();
  };
  CHECK(console_after("root=LABEL=none") ==
        Contains("root=LABEL=none: there is no device LABEL=none; the disks are vda vdb"));
  CHECK(console_after("root=/dev/vda", "--overlay /dev/vdb") ==
        Contains("--overlay /dev/vdb: /dev/vdb holds no file system"));
  CHECK(console_after("root=/dev/vda") ==
        Contains("/etc/fstab, line 2: the kernel has no nosuchfs file system"));
  CHECK(console_after("", "--ip 10.0.0.300/24") ==
        Contains("--ip \"10.0.0.300/24\" is not an address"));
  CHECK(console_after("", "--ip 10.0.0.3/24") == Contains("the guest has no network card"));
}

}  // namespace

}  // namespace bellhop::test
