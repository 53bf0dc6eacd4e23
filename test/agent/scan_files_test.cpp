#include "harness/files.hpp"
#include "harness/scans.hpp"

#include <linux/capability.h>
#include <linux/posix_acl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

namespace bellhop::test {
namespace {

TEST_CASE_FIXTURE(Scans, "set-id files are high outside the system's directories") {
  for (const char* path :
       {"/tmp/sh", "/usr/local/bin/su", "/usr/bin/su", "/usr/bin/tool", "/usr/binx/su"}) {
    plant(path, "a program", 04755);
  }
  plant("/snap/core/1/usr/bin/su", "a program", 04755);
  plant("/opt/setgid", "a program", 02755);
  plant("/usr/bin/plain", "a program", 0755);
  make_directory("/var/mail", 02775);
  link("/tmp/link", "sh");
  CHECK(found("files.setuid") ==
        "high /opt/setgid, low /snap/core/1/usr/bin/su, high /tmp/sh, low /usr/bin/su, medium "
        "/usr/bin/tool, "
        "high /usr/binx/su, high /usr/local/bin/su");
}

TEST_CASE_FIXTURE(Scans, "what every user can write is found, less sticky directories") {
  plant("/etc/app.conf", "", 0666);
  plant("/srv/notes", "", 0602);
  plant("/srv/sticky-file", "", 01666);
  plant("/srv/for-the-group", "", 0664);
  make_directory("/srv/open", 0777);
  link("/srv/link", "notes");
  REQUIRE(::mkfifo((image / "srv/fifo").c_str(), 0) == 0);
  REQUIRE(::chmod((image / "srv/fifo").c_str(), 0666) == 0);
  CHECK(found("files.world_writable") ==
        "high /etc/app.conf, medium /srv/notes, medium /srv/open, medium /srv/sticky-file");
  make_directory("/", 0777);
  CHECK(found("files.world_writable").starts_with("high /, "));
}

TEST_CASE_FIXTURE(Scans, "capabilities are judged by what they grant" * needs_root()) {
  const auto grant = [&](const std::string& path, unsigned capability) {
    plant(path, "a program", 0755);
    vfs_cap_data data{VFS_CAP_REVISION_2, {}};
    data.data[capability / 32].permitted = 1U << capability % 32;
    REQUIRE(::setxattr((image.path() + path).c_str(), "security.capability", &data, sizeof data,
                       0) == 0);
  };
  grant("/usr/bin/python3", CAP_SETUID);
  grant("/usr/bin/newuidmap", CAP_SETUID);
  grant("/usr/bin/ping", CAP_NET_RAW);
  grant("/opt/tracer", CAP_SYSLOG);
  plant("/usr/bin/plain", "a program", 0755);
  const Scanned report = scan();
  CHECK(report.found("files.capabilities") ==
        "medium /opt/tracer, low /usr/bin/newuidmap, low /usr/bin/ping, high /usr/bin/python3");
  CHECK(report.message("/usr/bin/python3") == Contains("cap_setuid"));
}

struct Startup : Scans {
  Startup() {
    plant("/etc/cron.d/job", "");
    plant("/usr/lib/systemd/system/app.service", "");
    link("/lib", "usr/lib");
    link("/etc/systemd/system/app.service", "/lib/systemd/system/app.service");
    link("/etc/systemd/system/masked.service", "/dev/null");
  }
  std::string changeable() { return found("files.writable_startup"); }
};

TEST_CASE_FIXTURE(Startup, "start-up files that only root can change are quiet" * needs_root()) {
  plant("/etc/rc.local", "", 0775);  // Nobody else is in root's group.
  plant("/etc/cron.dx", "", 0666);
  plant("/var/spool/cron/crontabs/root", "", 0600);
  plant("/var/spool/cron/crontabs/dev", "", 0600);
  give("/var/spool/cron/crontabs/dev", 1000, 1000);
  make_directory("/var/spool/cron/crontabs", 01730);
  give("/var/spool/cron/crontabs", 0, 50);
  make_directory("/srv", 0777);
  link("/etc/init.d/loop", "loop");
  CHECK(changeable() == "");
}

TEST_CASE_FIXTURE(Startup,
                  "a start-up file can be changed by its owner, its group or all" * needs_root()) {
  plant("/etc/rc.local", "", 0555);
  give("/etc/rc.local", 1000, 0);
  plant("/etc/cron.d/job", "", 0664);
  give("/etc/cron.d/job", 0, 50);
  plant("/usr/lib/systemd/system/app.service", "", 0646);
  make_directory("/etc/cron.daily", 01777);
  const Scanned report = scan();
  CHECK(report.found("files.writable_startup") ==
        "high /etc/cron.d/job, high /etc/cron.daily, high /etc/rc.local, "
        "high /usr/lib/systemd/system/app.service");
  CHECK(report.message("/etc/rc.local").starts_with("The user with uid 1000 can change"));
  CHECK(report.message("/etc/cron.d/job").starts_with("The group with gid 50 can change"));
}

TEST_CASE_FIXTURE(Startup, "or through its access list" * needs_root()) {
  struct Line {
    std::uint16_t tag, rights;
    std::uint32_t id = UINT32_MAX;
  };
  struct {
    std::uint32_t version = 2;
    std::array<Line, 5> lines = {{{ACL_USER_OBJ, 6},
                                  {ACL_USER, 4, 1000},
                                  {ACL_GROUP_OBJ, 4},
                                  {ACL_MASK, 6},
                                  {ACL_OTHER, 4}}};
  } list;
  const auto apply = [&] {
    REQUIRE(::setxattr((image / "etc/cron.d/job").c_str(), "system.posix_acl_access", &list,
                       sizeof list, 0) == 0);
  };
  give("/etc/cron.d/job", 0, 50);
  apply();
  CHECK(changeable() == "");
  list.lines[1].rights = 6;
  apply();
  CHECK(changeable() == "high /etc/cron.d/job");
}

TEST_CASE_FIXTURE(Startup,
                  "or by way of a directory above it, or of a link's target" * needs_root()) {
  give("/usr/lib/systemd", 1000, 1000);
  CHECK(changeable() == "high /usr/lib/systemd");
  CHECK(scan().message("/usr/lib/systemd") ==
        Contains(", and so change /etc/systemd/system/app.service, "));
  give("/usr/lib/systemd", 0, 0);

  plant("/home/dev/app/run.service", "");
  plant("/opt/daily/job", "");
  plant("/tmp/roots.sh", "");
  link("/etc/systemd/system/run.service", "../../../home//dev/./app/run.service");
  link("/etc/cron.daily", "/opt/daily");
  link("/tmp/link", "roots.sh");
  link("/etc/init.d/script", "/tmp/link");
  CHECK(changeable() == "");
  for (const char* path : {"/home/dev", "/opt/daily/job", "/tmp/link"}) give(path, 1000, 1000);
  CHECK(changeable() == "high /home/dev, high /opt/daily/job, high /tmp");
}

TEST_CASE_FIXTURE(Startup,
                  "one that is missing counts if another user can make it" * needs_root()) {
  make_directory("/etc", 01777);
  make_directory("/usr/local/lib");
  give("/usr/local/lib", 1000, 0);
  link("/etc/init.d/dangling", "/tmp/anybodys.sh");
  const Scanned report = scan();
  CHECK(report.found("files.writable_startup") == "high /etc, high /tmp, medium /usr/local/lib");
  CHECK(report.message("/usr/local/lib") == Contains("and so make /usr/local/lib/systemd/system"));
}

TEST_CASE_FIXTURE(Scans, "what every clone would share is found") {
  for (const char* id : {"", "\n", "uninitialized\n", "00000000000000000000000000000000\n"}) {
    plant("/etc/machine-id", id);
    CHECK(found("clone.machine_id") == "");
  }
  plant("/etc/machine-id", "5f3c0a1e9b7d4c2a8e6f1b3d5a7c9e0f\n");
  link("/var/lib/dbus/machine-id", "/etc/machine-id");
  CHECK(found("clone.machine_id") == "medium /etc/machine-id");

  plant("/etc/ssh/ssh_host_ed25519_key.pub", "ssh-ed25519 AAAA");
  plant("/etc/ssh/ssh_host_rsa_key", "");
  plant("/var/lib/systemd/random-seed", "");
  CHECK(found("clone.host_key") + found("clone.random_seed") == "");

  plant("/etc/ssh/sshd_config", "HostKey /srv/identity\nhostkey /etc/ssh/ssh_host_ed25519_key\n");
  for (const char* path :
       {"/etc/ssh/ssh_host_ed25519_key", "/srv/identity", "/etc/dropbear/dropbear_rsa_host_key"}) {
    plant(path, sample_key(), 0600);
  }
  plant("/var/lib/systemd/random-seed", noise(32), 0600);
  CHECK(found("clone.host_key") ==
        "high /etc/dropbear/dropbear_rsa_host_key, high /etc/ssh/ssh_host_ed25519_key, high "
        "/srv/identity");
  CHECK(found("clone.random_seed") == "medium /var/lib/systemd/random-seed");
}

}  // namespace
}  // namespace bellhop::test
