#include "harness/files.hpp"

#include "vm/guest.hpp"

namespace bellhop::test {
namespace {

TEST_CASE_FIXTURE(Guest, "on a full disk the old file stays whole, and the room comes back") {
  sh("mkdir /small; mount -t tmpfs -o size=1m small /small; echo old >/small/file");
  const Folder host;
  host.write("file", noise(2 << 20));
  const auto reason = [&](auto operation) {
    return loop.failure(std::move(operation)).errno_name();
  };
  const std::string bytes = host.read("file");
  CHECK(reason(agent().push(host / "file", "/small")) == "ENOSPC");
  for (const WriteOptions& options : {WriteOptions(), WriteOptions().size(bytes.size())}) {
    CHECK(reason(agent().write_file("/small/file", bytes, options)) == "ENOSPC");
    CHECK(reason(agent().write_file("/small/file", bytes, WriteOptions(options).append())) ==
          "ENOSPC");
    CHECK(reason(agent().write_file("/small/a/b", bytes, WriteOptions(options).parents())) ==
          "ENOSPC");
  }
  // It fits once, so it fails only as it is copied to the file's end.
  const std::string half = bytes.substr(0, 700'000);
  CHECK(reason(agent().write_file("/small/file", half, WriteOptions().append().size(700'000))) ==
        "ENOSPC");

  // The guest as a host.
  loop.wait(agent().push(host / "file", "/tmp"));
  loop.wait(agent().start(Command{"/bellhop-agent", "--listen", "/tmp/a.sock"}));
  CHECK(sh("export BELLHOP_ADDRESS=/tmp/a.sock; bellhop wait; "
           "bellhop pull /tmp/file /small 2>&1 || echo $?") ==
        "bellhop: write /small/file: no space left on device\n1\n");

  CHECK(sh("ls -A /small; cat /small/file") == "file\nold\n");
  loop.wait(agent().write_file("/small/file", bytes.substr(0, 1'000'000)));
}

TEST_CASE_FIXTURE(Guest, "a copy goes on after a snapshot, and says what a file system refuses") {
  const Folder host;
  host.write("t/large", noise(12 << 20));
  host.write("t/marked", "");
  set_xattr(host / "t/marked", "user.mark", "1");
  sh("mkdir /plain; mount -t ramfs none /plain");
  const auto across_a_reset = [&](const auto& start) {
    bool is_under_way = false;
    const auto note = [&](const TransferProgress& progress) { is_under_way = progress.bytes > 0; };
    auto copying = loop.start(start(TransferOptions().progress(note)));
    loop.until([&] { return is_under_way; });
    reset_connections();
    return copying.get();
  };
  const TransferReport pushed = across_a_reset(
      [&](const auto& options) { return agent().push(host / "t", "/plain", options); });
  REQUIRE(pushed.not_kept.size() == 1);
  CHECK(pushed.not_kept[0].message == "set the attribute user.mark: operation not supported");
  across_a_reset(
      [&](const auto& options) { return agent().pull("/plain/t", host / "back", options); });
  CHECK(describe_tree(host / "back") == describe_tree(host / "t"));
}

TEST_CASE_FIXTURE(Guest, "a user pushes a project, watches it build, and pulls the result") {
  const Folder host;
  host.write("project/src/main", "source");
  const auto user = TransferOptions().user("worker");
  loop.wait(agent().push(host / "project", "/home/worker", user));
  const std::string project = "/home/worker/project";
  FileWatch changes = loop.wait(agent().watch(project, WatchOptions().recursive().user("worker")));

  const Command build = Command::shell("mkdir -p out/bin; cp src/main out/bin/app");
  CHECK(loop.wait(agent().exec(Command(build).user("worker").cwd(project))).ok());
  while (loop.wait(changes.read()).value().path != project + "/out/bin/app") continue;
  loop.wait(agent().pull(project + "/out", host / "out", user));
  CHECK(host.read("out/bin/app") == "source");

  // A supplementary group counts, and being the agent does not.
  sh("echo shared >/tmp/a; chgrp users /tmp/a; chmod 640 /tmp/a");
  CHECK(loop.wait(agent().read_file("/tmp/a", ReadOptions().user("worker"))) == "shared\n");
  const char* setting = "/proc/sys/kernel/domainname";
  CHECK(loop.failure(agent().write_file(setting, "x", WriteOptions().user("worker"))).name() ==
        "permission_denied");
  CHECK_FALSE(loop.wait(agent().exec(Command{"ln", "/etc/passwd", "hard"}.user("worker"))).ok());
}

TEST_CASE_FIXTURE(Guest, "mounts and the kernel's limits end a file call with a clear error") {
  sh("mkdir -p /t/share /w/a /w/b; mount -t tmpfs share /t/share; touch /t/share/kept");
  CHECK(loop.failure(agent().remove("/t", RemoveOptions().recursive())).message() ==
        "remove /t/share: device or resource busy");
  CHECK(loop.failure(agent().rename("/t", "/run/t")).errno_name() == "EBUSY");

  FileWatch changes = loop.wait(agent().watch("/t/share"));
  sh("ls /t/share/kept; umount /t/share");
  CHECK(loop.wait(changes.read()).value().kind == FileEventKind::removed);

  sh("echo 3 >/proc/sys/fs/inotify/max_user_watches");
  CHECK(loop.failure(agent().watch("/w", WatchOptions().recursive())).message() ==
        Contains("fs.inotify.max_user_watches"));
}

TEST_CASE_FIXTURE(Guest, "without /proc, files can still be written and changed") {
  sh("umount -l /proc");
  loop.wait(agent().write_file("/tmp/a", "1", WriteOptions().user("worker")));
  loop.wait(agent().write_file("/tmp/a", "2", WriteOptions().user("worker")));
  loop.wait(agent().set_attributes("/tmp/a", Attributes().mode(0600)));
  CHECK(sh("cat /tmp/a; stat -c %a /tmp/a") == "2600\n");
  CHECK(loop.failure(agent().watch("/tmp")).message() == "watch /tmp: /proc is not mounted");
}

TEST_CASE_FIXTURE(Guest,
                  "a file that is bind-mounted is written in place, by a push and by a pull") {
  sh("echo old >/tmp/hosts; touch /etc/hosts; mount --bind /tmp/hosts /etc/hosts");
  SUBCASE("in a directory that may be changed") {}
  SUBCASE("in one that is read-only") {
    sh("mount --rbind /etc /etc; mount -o remount,bind,ro /etc");
  }
  const Folder host;
  host.write("hosts", "pushed");
  loop.wait(agent().write_file("/etc/hosts", "written"));
  CHECK(sh("cat /tmp/hosts") == "written");
  loop.wait(agent().write_file("/etc/hosts", "uploaded", WriteOptions().size(8)));
  CHECK(sh("cat /tmp/hosts") == "uploaded");
  loop.wait(agent().push(host / "hosts", "/etc"));
  CHECK(sh("cat /tmp/hosts") == "pushed");

  loop.wait(agent().start(Command{"/bellhop-agent", "--listen", "/tmp/a.sock"}));
  CHECK(sh("export BELLHOP_ADDRESS=/tmp/a.sock; bellhop wait; echo pulled >/tmp/new; bellhop pull "
           "/tmp/new /etc/hosts; cat /tmp/hosts; ls -A /etc | grep -c bellhop- || true") ==
        "pulled\n0\n");
}

TEST_CASE_FIXTURE(Guest,
                  "a move enters no mount, and takes a file seen through two mounts for one") {
  sh("mkdir -p /tmp/tree/mount /tmp/same; mount -t tmpfs none /tmp/tree/mount; echo kept "
     ">/tmp/tree/file; mount --bind /tmp/tree /tmp/same");
  CHECK(loop.failure(agent().rename("/tmp/tree", "/dev/shm/tree")).errno_name() == "EBUSY");
  loop.wait(agent().rename("/tmp/tree/file", "/tmp/same/file"));
  sh("umount /tmp/tree/mount");
  CHECK(loop.failure(agent().rename("/tmp/tree", "/tmp/same/inner")).errno_name() == "EINVAL");
  CHECK(sh("ls -A /dev/shm; ls -A /tmp/tree; cat /tmp/tree/file") == "file\nmount\nkept\n");
}

TEST_CASE_FIXTURE(
    Guest, "where the kernel lets a user hard-link root's file, root's calls refuse that link") {
  sh("echo 0 >/proc/sys/fs/protected_hardlinks; echo secret >/etc/secret; chmod 600 /etc/secret");
  REQUIRE(
      loop.wait(agent().exec(
                    Command::shell("ln /etc/secret report; echo own >a; ln a b").user("worker")))
          .ok());
  const Bytes planted = "/home/worker/report";
  const Contains refusal("a hard link that another user could have made");
  CHECK(loop.failure(agent().read_file(planted)).message() == refusal);
  CHECK(loop.failure(agent().write_file(planted, "x", WriteOptions().append())).message() ==
        refusal);
  CHECK(loop.failure(agent().set_attributes(planted, Attributes().uid(1000))).message() == refusal);
  CHECK(loop.wait(agent().read_file("/etc/secret")) == "secret\n");
  CHECK(loop.wait(agent().read_file("/home/worker/b")) == "own\n");
  loop.wait(agent().remove(planted));
}

}  // namespace
}  // namespace bellhop::test
