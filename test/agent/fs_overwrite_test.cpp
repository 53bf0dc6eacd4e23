#include "agent/shared_root.hpp"

#include <sys/resource.h>

#include <fstream>

namespace bellhop::test {
namespace {

struct Overwrites : Shared {
  /// Gives the file every kind of attribute.
  static void decorate(const std::string& path) {
    set_xattr(path, "user.origin", "here");
    set_xattr(path, "trusted.mark", "root's");
    set_xattr(path, "system.posix_acl_access", sample_acl());
    set_xattr(path, "security.capability", sample_capabilities());
  }

  /// What the kernel keeps of those when a file is written in place.
  std::string kept_in_place() const {
    root.write("model", "old");
    decorate(root / "model");
    std::ofstream(root / "model", std::ios::app) << "new";
    return xattrs_of(root / "model");
  }

  ino_t inode_of(const std::string& name) const {
    struct stat status{};
    ::stat((root / name).c_str(), &status);
    return status.st_ino;
  }

  const WriteOptions as_user = WriteOptions().user(as_workload);
  Folder host;
};

TEST_CASE_FIXTURE(Overwrites, "replacing a file keeps the attributes that a write in place would" *
                                  needs_root()) {
  const std::string expected = kept_in_place();
  CHECK(expected == Contains("user.origin=here"));
  for (const WriteOptions& options :
       {WriteOptions(), WriteOptions().size(3), WriteOptions().force(), as_user}) {
    decorate(root / "home/own/file");
    std::filesystem::create_hard_link(root / "home/own/file", root / "home/own/old");
    write("/home/own/file", "new", options);
    CHECK(xattrs_of(root / "home/own/file") == expected);
    CHECK(inode_of("home/own/file") != inode_of("home/own/old"));
    std::filesystem::remove(root / "home/own/old");
  }

  host.write("file", "old");
  decorate(host / "file");
  root.write("plain", "new");
  std::filesystem::permissions(root / "plain",
                               std::filesystem::status(host / "file").permissions());
  loop.wait(agent.pull("/plain", host / "file"));
  CHECK(xattrs_of(host / "file") == expected);
}

TEST_CASE_FIXTURE(Overwrites,
                  "a replaced file takes no access list from its directory" * needs_root()) {
  set_xattr(root / "etc", "system.posix_acl_default", sample_acl());
  write("/etc/passwd", "new");
  CHECK(xattrs_of(root / "etc/passwd") == "");
}

TEST_CASE_FIXTURE(Overwrites, "a file that may be written but not replaced is written in place" *
                                  needs_root()) {
  std::string name = "etc/passwd";
  SUBCASE("one's own, in a closed directory") { give(name, workload); }
  SUBCASE("another user's") {
    name = "home/own/file";
    give(name, 0);
    ::chmod((root / name).c_str(), 02666);
  }
  const ino_t inode = inode_of(name);
  const std::string names = paths_below(root.path());

  for (const std::string& bytes : {noise(5 << 20), "short"s, ""s}) {
    write("/" + name, bytes, as_user);
    CHECK((root.read(name) == bytes));
  }
  write("/" + name, "added", WriteOptions(as_user).append().size(5));
  CHECK(root.read(name) == "added");
  host.write("file", "pushed");
  loop.wait(agent.push(host / "file", "/" + name, TransferOptions().user(as_workload)));
  CHECK(root.read(name) == "pushed");

  CHECK(inode_of(name) == inode);
  CHECK(paths_below(root.path()) == names);
}

TEST_CASE_FIXTURE(Overwrites,
                  "a write in place that cannot be finished changes nothing" * needs_root()) {
  ::chmod((root / "etc/passwd").c_str(), 0666);
  SUBCASE("it is broken off") {
    Upload upload = loop.wait(agent.upload("/etc/passwd", as_user));
    loop.wait(upload.write(noise(1 << 20)));
  }
  SUBCASE("its mode is not the user's to set") {
    CHECK(refusal_of(agent.write_file("/etc/passwd", "secret", WriteOptions(as_user).mode(0600))) ==
          "permission_denied EPERM mode");
  }
  SUBCASE("there is no room") {
    const rlimit small{1 << 20, 1 << 20};
    REQUIRE(::prlimit(program.pid(), RLIMIT_FSIZE, &small, nullptr) == 0);
    CHECK(refusal_of(agent.write_file("/etc/passwd", noise(2 << 20), as_user)) == "io EFBIG");
  }
  CHECK(read("/etc/passwd") == "root's");
}

TEST_CASE_FIXTURE(Overwrites,
                  "nothing is written into what another user planted in a sticky directory" *
                      needs_root()) {
  root.write("tmp/file", "");
  REQUIRE(::mkfifo((root / "tmp/fifo").c_str(), 0666) == 0);
  ::chmod((root / "tmp").c_str(), 01777);
  ::chmod((root / "tmp/file").c_str(), 0666);
  give("tmp/file", workload + 1);
  give("tmp/fifo", workload + 1);
  CHECK(refusal_of(agent.write_file("/tmp/file", "secret", as_user)) == "permission_denied EACCES");

  // Root without its capabilities may not replace the file either.
  give("tmp", workload);
  for (const char* name : {"tmp/file", "tmp/fifo"}) {
    const auto pulled = Program({"setpriv", "--bounding-set=-all", BELLHOP_COMMAND, "-c", socket,
                                 "pull", "/etc/passwd", root / name})
                            .wait();
    CHECK(pulled.status == 1);
    CHECK(pulled.err == Contains(name));
  }
  CHECK(root.read("tmp/file") == "");
}

}  // namespace
}  // namespace bellhop::test
