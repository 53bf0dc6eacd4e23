// The readers of what a boot depends on. The vm suite tests the boot itself.
#include "boot/fstab.hpp"
#include "boot/modules.hpp"
#include "boot/superblock.hpp"
#include "harness/program.hpp"
#include "machine/etc_files.hpp"
#include "runtime/kernel_command_line.hpp"
#include "runtime/mount_table.hpp"

#include <fcntl.h>
#include <sys/mount.h>

namespace bellhop::test {
namespace {

namespace boot = agent::boot;

TEST_CASE("an fstab is read as people write it, with each directory before those below it") {
  const auto lines = boot::parse_fstab(
      "# comment\r\n\r\n"
      "UUID=1 / ext4 errors=remount-ro 0 1\r\n"
      " \tLABEL=\"my\\040disk\"\t\t/data/in\\040side/ auto  "
      "ro,nofail,x-systemd.timeout=1,data=ordered 0 2 # why\r\n"
      "/dev/vdc /data ext4\n"
      "/dev/cdrom /media iso9660 user,noauto 0 0\n"
      "/swapfile none swap sw 0 0");
  REQUIRE(lines.size() == 3);
  CHECK(lines[0].target == "/data");
  CHECK(lines[1].source == "LABEL=\"my disk\"");
  CHECK(lines[1].target == "/data/in side");
  CHECK(lines[1].line == 4);
  CHECK(lines[1].options.flags == MS_RDONLY);
  CHECK(lines[1].options.data == "data=ordered");
  CHECK(lines[1].options.may_fail);
  CHECK(lines[2].type == "swap");
  CHECK(boot::parse_mount_options("ro,user,exec,rw,noatime,relatime").flags ==
        (MS_NOSUID | MS_NODEV | MS_RELATIME));
}

TEST_CASE("a bind mount stays after its source when fstab is put in order") {
  const auto lines = boot::parse_fstab(
      "/dev/vdc /srv/x ext4\n/dev/vdb /mnt ext4\n/mnt/srv /srv none bind,rshared\n");
  REQUIRE(lines.size() == 3);
  CHECK(lines[0].target + " " + lines[1].target + " " + lines[2].target == "/mnt /srv /srv/x");
  CHECK(lines[1].options.propagation == (MS_SHARED | MS_REC));

  std::string order;
  for (const boot::MountRequest& line :
       boot::parse_fstab("/dev/vdc /data/x ext4\n/data/x /srv none bind\nnone /srv/y tmpfs\n"
                         "/data/xy /opt none bind\n/dev/vdb /data ext4\n")) {
    order += line.target + ' ';
  }
  CHECK(order == "/opt /data /data/x /srv /srv/y ");
}

TEST_CASE("a mount is covered by one on its directory, or on a directory above") {
  std::string visible;
  for (const agent::Mount& mount :
       agent::without_covered(agent::parse_mounts(R"(2 1 0:2 / /a/b rw - tmpfs x rw
3 2 0:3 / /a/b/c rw - tmpfs x rw
4 1 0:4 / /a rw - tmpfs x rw
5 4 0:5 / /a rw - tmpfs x rw
6 5 0:6 / /a/b rw - tmpfs x rw
7 1 0:7 / /ab rw - tmpfs x rw
1 1 0:1 / / rw - rootfs x rw)"))) {
    visible += std::to_string(mount.id);
  }
  CHECK(visible == "5671");
}

TEST_CASE("a line of fstab that makes no sense is named") {
  const auto refusal = [](const char* text) {
    return failure_of([&] { boot::parse_fstab(text); }).message();
  };
  CHECK(refusal("\n/dev/vdb /data") == Contains("/etc/fstab, line 2: expected a device"));
  CHECK(refusal("/dev/vdb data ext4") == Contains("\"data\" is not an absolute path"));
  CHECK(refusal("/dev/vdb /data ext4 defaults, nofail 0 0") == Contains("only numbers may follow"));
}

TEST_CASE("the kernel's parameters end at the --, and the last of a name counts") {
  const agent::KernelCommandLine line(
      R"(root=/dev/vda rw "root=LABEL=my disk" hostname=a hostname= -- ro root=x)");
  CHECK(line.value("root") == "LABEL=my disk");
  CHECK_FALSE(line.value("hostname"));
  CHECK(line.wants_writable_root());
  CHECK_FALSE(agent::KernelCommandLine("rw ro").wants_writable_root());
  CHECK_FALSE(agent::KernelCommandLine("").wants_writable_root());
}

TEST_CASE("a module is loaded after all that it depends on") {
  constexpr const char* index =
      "kernel/a/virtio-rng.ko.xz: kernel/virtio.ko kernel/virtio_ring.ko\nkernel/virtio.ko:\n";
  CHECK(boot::module_files(index, "virtio_rng") ==
        Words{"kernel/virtio_ring.ko", "kernel/virtio.ko", "kernel/a/virtio-rng.ko.xz"});
  CHECK(boot::module_files(index, "virtio") == Words{"kernel/virtio.ko"});
  CHECK(boot::module_files(index, "virtio_ring").empty());
}

TEST_CASE("a disk's type, label and UUID are those that it was made with" * needs("/sbin/mke2fs")) {
  const Folder folder;
  const std::string uuid = "0123abcd-4567-49ef-8123-456789abcdef";
  const auto read = [&] {
    return boot::read_superblock(Fd(::open((folder / "disk").c_str(), O_RDONLY | O_CLOEXEC)));
  };
  const auto describe = [&] {
    const boot::Superblock found = read().value();
    return found.type + "/" + found.label + "/" + found.uuid;
  };
  folder.write("disk", std::string(1 << 20, '\0'));
  CHECK_FALSE(read());
  output_of({"/sbin/mke2fs", "-q", "-L", "sixteen bytes ok", "-U", uuid, folder / "disk"});
  CHECK(describe() == "ext4/sixteen bytes ok/" + uuid);
  output_of({"/sbin/mkswap", "-L", "spare", "-U", uuid, folder / "disk"});
  CHECK(describe() == "swap/spare/" + uuid);
}

TEST_CASE("a partition's UUID is read from either kind of table") {
  const Folder folder;
  std::string disk(4096, '\0');
  const auto uuid = [&] {
    folder.write("disk", disk);
    return boot::read_partition_uuid(Fd(::open((folder / "disk").c_str(), O_RDONLY | O_CLOEXEC)), 2,
                                     512);
  };
  CHECK(uuid().empty());
  disk.replace(440, 4, "\x78\x56\x34\x12").replace(510, 2, "\x55\xAA");
  CHECK(uuid() == "12345678-02");

  // The entries start at sector 2, and have 128 bytes each.
  disk.replace(512, 8, "EFI PART").replace(512 + 72, 1, "\x02").replace(512 + 84, 1, "\x80");
  disk.replace(1024 + 128 + 16, 16,
               "\x28\x73\x2A\xC1\x1F\xF8\xD2\x11\xBA\x4B\x00\xA0\xC9\x3E\xC9\x3B"s);
  CHECK(uuid() == "c12a7328-f81f-11d2-ba4b-00a0c93ec93b");
}

TEST_CASE("hosts gets only the names that it lacks, and loses an earlier hostname") {
  using agent::machine::with_own_hosts;
  const std::string complete = "127.0.0.1\tlocalhost\n10.0.0.2 Box.example BOX # ours\n";
  CHECK(with_own_hosts(complete, "box") == complete);
  CHECK(with_own_hosts(complete, "a b") == complete);
  CHECK(with_own_hosts("127.0.0.1 localhost\r\n", "localhost") == "127.0.0.1 localhost\n");

  const std::string first = with_own_hosts("# localhost\n10.0.0.9 db", "one");
  CHECK(first == Contains("10.0.0.9 db\n127.0.0.1 localhost #"));
  CHECK(first == Contains("127.0.1.1 one #"));
  CHECK(with_own_hosts(first, "two") == with_own_hosts("# localhost\n10.0.0.9 db", "two"));
}

}  // namespace

}  // namespace bellhop::test
