#include "agent/shared_root.hpp"
#include "harness/scripted.hpp"

namespace bellhop::test {
namespace {

TEST_CASE_FIXTURE(Shared, "a user's link steers none of root's reads" * needs_root()) {
  plant("home/file", "/etc/passwd");
  plant("home/folder", "../etc");
  link("by-roots", "home/file");
  const Folder host;
  const std::string denied = "permission_denied";
  for (const char* path : {"/home/file", "/home/folder/passwd", "/by-roots"}) {
    CAPTURE(path);
    CHECK(refusal_of(agent.read_file(path)) == denied);
    CHECK(refusal_of(agent.download(path)) == denied);
    CHECK(refusal_of(agent.watch(path)) == denied);
    CHECK(refusal_of(agent.pull(path, host / "got")) == denied);
  }
  CHECK(refusal_of(agent.list("/home/folder")) == denied);
  CHECK(refusal_of(agent.pull("/home/folder", host / "got")) == denied);
  CHECK(host.names().empty());
  CHECK(loop.wait(agent.read_file("/home/file", ReadOptions().user(as_workload))) == "root's");

  plant("home/theirs", "own");
  plant("home/their-file", "theirs/file");
  CHECK(read("/home/their-file") == "own");
  CHECK(loop.wait(agent.list("/home/theirs/")).size() == 1);
  CHECK(refusal_of(agent.read_file("/home/their-file/")) == "io ENOTDIR");
}

TEST_CASE_FIXTURE(Shared,
                  "stat follows a user's link only as far as that user could" * needs_root()) {
  plant("home/file", "/etc/passwd");
  plant("home/dangling", "/etc/nothing");
  CHECK(stat("/home/file").size == 6);
  CHECK_FALSE(loop.wait(agent.stat("/home/dangling")));

  ::chmod((root / "etc").c_str(), 0700);
  CHECK(refusal_of(agent.stat("/home/file")) == "permission_denied");
  CHECK(refusal_of(agent.stat("/home/dangling")) == "permission_denied");
  CHECK(stat("/home/file", false).target == "/etc/passwd");
}

TEST_CASE_FIXTURE(Shared,
                  "root's link leads nowhere new once a user could have moved it" * needs_root()) {
  root.write("home/project/lib/code", "code");
  root.write("tmp/private/note", "");
  ::chmod((root / "tmp").c_str(), 01777);
  ::chmod((root / "etc/passwd").c_str(), 0600);
  for (const char* name : {"home/report", "home/project/out", "tmp/report"}) {
    CAPTURE(name);
    link(name, "/etc/passwd");
    CHECK(refusal_of(agent.read_file("/"s + name)) == "permission_denied");
    CHECK(refusal_of(agent.write_file("/"s + name, "x")) == "permission_denied");
  }
  CHECK(root.read("etc/passwd") == "root's");

  link("home/project/lib/alias", "../lib/code");
  link("home/project/new", "lib/new");
  link("home/project/mine", "/home/own/file");
  link("tmp/private/fixed", "/etc/passwd");
  CHECK(read("/home/project/lib/alias") == "code");
  write("/home/project/new", "new");
  CHECK(read("/home/project/mine") == "own");
  CHECK(read("/tmp/private/fixed") == "root's");
}

TEST_CASE_FIXTURE(Shared, "root's link in a sticky directory leads to nothing private beside it" *
                              needs_root()) {
  root.write("tmp/closed/key", "secret");
  root.write("tmp/open/script", "root's");
  ::chmod((root / "tmp").c_str(), 01777);
  ::chmod((root / "tmp/closed").c_str(), 0700);
  link("tmp/to-key", "closed/key");
  link("tmp/to-closed", "closed");
  link("tmp/to-script", "open/script");
  link("tmp/to-open", "open");
  CHECK(refusal_of(agent.read_file("/tmp/to-key")) == "permission_denied");
  CHECK(refusal_of(agent.list("/tmp/to-closed")) == "permission_denied");
  CHECK(refusal_of(agent.write_file("/tmp/to-key", "x")) == "permission_denied");
  CHECK(refusal_of(agent.write_file("/tmp/to-script", "x")) == "permission_denied");
  CHECK(read("/tmp/to-script") == "root's");
  write("/tmp/to-open/new", "new");
}

TEST_CASE_FIXTURE(Shared,
                  "root's link that a user could have moved is read as far as that user could" *
                      needs_root()) {
  root.write("usr/lib/os-release", "public");
  link("etc/os-release", "../usr/lib/os-release");
  link("etc/lib", "/usr/lib");
  ::chmod((root / "etc").c_str(), 0775);
  CHECK(read("/etc/os-release") == "public");
  CHECK(loop.wait(agent.list("/etc/lib")).size() == 1);
  CHECK(refusal_of(agent.write_file("/etc/os-release", "x")) == "permission_denied");
}

TEST_CASE_FIXTURE(RunningAgent, "the kernel's links are read, under the same rule" * needs_root()) {
  CHECK(loop.wait(agent.read_file("/proc/mounts")) == Contains(" /proc "));
  CHECK(loop.wait(agent.read_part("/proc/self/exe", 1, 3)).bytes == "ELF");

  Process process = loop.wait(
      agent.spawn(Command::shell("echo; sleep 600 & wait").user(as_workload).cwd("/etc")));
  loop.wait(process.read());
  const std::string own = "/proc/" + std::to_string(process.pid());
  CHECK(loop.failure(agent.read_file(own + "/cwd/passwd")).name() == "permission_denied");
  CHECK(loop.failure(agent.read_file(own + "/exe")).name() == "permission_denied");
  CHECK(loop.wait(agent.read_file(own + "/comm")) == "sh\n");
}

TEST_CASE_FIXTURE(RunningAgent,
                  "forward follows a user's link only to that user's socket" * needs_root()) {
  ScriptedServer server(loop);
  std::filesystem::create_symlink(server.path(), home / "app.sock");
  REQUIRE(::lchown((home / "app.sock").c_str(), workload, workload) == 0);
  CHECK(loop.failure(agent.forward(Bytes(home / "app.sock"))).message() ==
        Contains("a link of user"));
  CHECK_FALSE(server.has_caller());

  REQUIRE(::chown(server.path().c_str(), workload, workload) == 0);
  Tunnel tunnel = loop.wait(agent.forward(Bytes(home / "app.sock")));
  server.accept().write("hi");
  CHECK(loop.wait(tunnel.read()) == "hi");
}

}  // namespace
}  // namespace bellhop::test
