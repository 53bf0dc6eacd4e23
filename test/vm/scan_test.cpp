#include "harness/scans.hpp"
#include "vm/guest.hpp"

namespace bellhop::test {
namespace {

struct ScannedGuest : Guest {
  ScannedGuest() : Guest({.files = {"/bin/systemd-socket-activate:/bin/activate"}}) {}

  Scanned scan(const char* stage) { return {loop, agent(), ScanOptions().stage(stage)}; }

  /// A FUSE mount whose server never answers.
  void mount_dead(const std::string& type, const std::string& options, const std::string& point) {
    const std::string mount = "mount -t " + type + " -o " + options +
                              ",fd=3,rootmode=40000,user_id=0,group_id=0 x '" + point + "'";
    servers.push_back(
        begin("mkdir '" + point + "' && exec 3<>/dev/fuse && " + mount + " && echo && cat"));
  }

  std::vector<Process> servers;
};

TEST_CASE_FIXTURE(ScannedGuest, "the running machine is scanned whole, across its own mounts") {
  sh("cd /; for d in dev/shm run home/worker; do echo >$d/sh; chmod 4755 $d/sh; done; "
     "mkdir home/loop; mount --bind /home home/loop");
  const Scanned report(loop, agent());
  CHECK(report.found("files.setuid") == "high /dev/shm/sh, high /home/worker/sh, high /run/sh");
  CHECK(report.found("files.world_writable") == "");  // As much in /proc and /sys is.
  CHECK(report.stages.size() == 8);
  CHECK_FALSE(report.summary.partial);

  const std::string forged = "/x\ra\r-\rext4\rb";  // As if it were the rest of its line.
  mount_dead("fuse.sshfs", "rw", forged);
  CHECK(scan("files").state("files") ==
        "partial: did not enter the mount at " + forged + " (fuse)");
  CHECK(Scanned(loop, agent(), ScanOptions().root("/proc")).state("files") ==
        "partial: did not enter the mount at / (proc)");

  sh("umount -l /proc /sys");
  const Scanned blind(loop, agent());
  CHECK(blind.found("files.setuid") == report.found("files.setuid"));
  for (const char* stage : {"network", "kernel", "mounts"})
    CHECK(blind.state(stage).starts_with("partial: did not find"));
}

TEST_CASE_FIXTURE(ScannedGuest, "what listens beyond loopback is found, with its process") {
  const auto listen = [&](const std::string& address, const std::string& flags = {}) {
    servers.push_back(begin("exec activate " + flags + " --listen " + address + " /bin/true 2>&1"));
    return std::to_string(servers.back().pid());
  };
  for (const char* address : {"127.0.0.5:81", "[::1]:82", "[::ffff:127.0.0.1]:83"}) listen(address);
  listen("127.0.0.1:53", "--datagram");
  CHECK(scan("network").found("network.listener") == "");

  sh("ip address add 192.0.2.7/32 dev lo");
  const std::string pid = listen("192.0.2.7:84");
  listen("[::]:85");
  listen("0.0.0.0:86", "--datagram");
  const Scanned report = scan("network");
  CHECK(report.found("network.listener") ==
        "medium 0.0.0.0:86/udp, medium 192.0.2.7:84/tcp, medium [::]:85/tcp");
  CHECK(report.message("192.0.2.7:84/tcp") == Contains("activate (pid " + pid + ")"));
  CHECK(report.state("network") == "complete");
  CHECK(Scanned(loop, agent(), ScanOptions().stage("network").redact()).message("[redacted]") ==
        "The process [redacted] listens beyond loopback.");

  for (const char* path : {"docker.sock", "containerd/containerd.sock", "libvirt/libvirt-sock"}) {
    listen("/run/"s + path);
  }
  sh("cd /run; chmod 660 *.sock */*sock; mkdir /var; ln -s /run /var/run; echo docker:x:999: "
     ">>/etc/group; "
     "chgrp docker docker.sock");
  CHECK(scan("network").found("network.control_socket") == "");
  sh("cd /run; sed -i '$s/$/worker/' /etc/group; chmod 666 libvirt/*; chown worker containerd/*");
  CHECK(scan("network").found("network.control_socket") ==
        "high /run/containerd/containerd.sock, high /run/docker.sock, high "
        "/run/libvirt/libvirt-sock");
}

TEST_CASE_FIXTURE(ScannedGuest, "the kernel's settings, flaws and VMGenID are judged") {
  sh("sysctl -w kernel.kptr_restrict=2 kernel.yama.ptrace_scope=1 fs.protected_fifos=1 "
     "fs.protected_regular=2 dev.tty.ldisc_autoload=0");
  Scanned report = scan("kernel");
  CHECK(report.found("kernel.sysctl") == "");
  CHECK(report.found("kernel.cpu_vulnerability") ==
        Contains("medium spectre_v2"));  // By the rig's flags.
  CHECK(report.found("kernel.no_vmgenid") == "medium vmgenid");
  CHECK(report.state("kernel") == "complete");

  // The rig can offer neither a sound processor nor the device, so these files stand in for them.
  sh("sysctl -w kernel.perf_event_paranoid=-1 vm.unprivileged_userfaultfd=1 fs.suid_dumpable=1 && "
     "cd /sys/devices/system/cpu && mount -t tmpfs x vulnerabilities && cd vulnerabilities && "
     "echo Not affected >a && echo Mitigation: PTI >b && echo 'Mitigation: x; SMT vulnerable' >c "
     "&& "
     "mount -t tmpfs x /sys/bus && mkdir -p /sys/bus/acpi/drivers/vmgenid/module/drivers");
  report = scan("kernel");
  CHECK(report.found("kernel.sysctl") ==
        "low fs.suid_dumpable, medium kernel.perf_event_paranoid, medium "
        "vm.unprivileged_userfaultfd");
  CHECK(report.found("kernel.cpu_vulnerability") == "low c");
  CHECK(report.found("kernel.no_vmgenid") == "medium vmgenid");  // The driver has no device.
  sh("mkdir -p /sys/bus/acpi/drivers/vmgenid/VMGENCTR:00/driver");
  CHECK(scan("kernel").found("kernel.no_vmgenid") == "");
}

TEST_CASE_FIXTURE(ScannedGuest, "the shared directories' options and writable shares are judged") {
  mount_dead("fuse.vmhgfs-fuse", "ro", "/read-only");
  Scanned report = scan("mounts");
  CHECK(report.found("mounts.nosuid") == "medium /tmp");
  CHECK(report.found("mounts.nodev") == "low /tmp");
  CHECK(report.found("mounts.host_share") == "");

  sh("mount -t tmpfs -o nosuid,nodev x /tmp && mount -t tmpfs -o nosuid x /dev/shm");
  mount_dead("fuse.vmhgfs-fuse", "rw", "/the host");
  mount_dead("fuse.sshfs", "rw", "/remote");
  report = scan("mounts");
  CHECK(report.found("mounts.nosuid") == "");
  CHECK(report.found("mounts.nodev") == "low /dev/shm");
  CHECK(report.found("mounts.host_share") == "medium /remote, high /the host");
  CHECK(report.state("mounts") == "complete");
}

}  // namespace
}  // namespace bellhop::test
