#include "agent/shared_root.hpp"

#include <sys/stat.h>

namespace bellhop::test {
namespace {

TEST_CASE_FIXTURE(Shared, "a user's link steers none of root's changes" * needs_root()) {
  plant("home/direct", "/etc");
  plant("home/dots", "own/../../etc");
  link("roots", "etc");
  plant("home/by-roots", "/roots");
  link("to-theirs", "home/direct");
  plant("home/dangling", "/nothing");
  const std::string before = describe_tree(root.path());

  for (const std::string& way :
       {"/home/direct"s, "/home/dots"s, "/home/by-roots"s, "/to-theirs"s, "/home/dangling"s}) {
    CAPTURE(way);
    const std::string denied = "permission_denied";
    CHECK(refusal_of(agent.write_file(way + "/passwd", "x")) == denied);
    CHECK(refusal_of(agent.write_file(way + "/passwd", "x", WriteOptions().append())) == denied);
    CHECK(refusal_of(agent.upload(way + "/a/b", WriteOptions().parents())) == denied);
    CHECK(refusal_of(agent.write_file(way, "x")) == denied);
    CHECK(refusal_of(agent.mkdir(way + "/a/b", MkdirOptions().parents())) == denied);
    CHECK(refusal_of(agent.remove(way + "/passwd")) == denied);
    CHECK(refusal_of(agent.rename(way + "/passwd", "/home/loot")) == denied);
    CHECK(refusal_of(agent.rename("/home/own/file", way + "/passwd")) == denied);
    CHECK(refusal_of(agent.symlink("x", way + "/new")) == denied);
    CHECK(refusal_of(agent.set_attributes(way + "/.", Attributes().uid(workload))) == denied);
  }
  CHECK(describe_tree(root.path()) == before);
}

TEST_CASE_FIXTURE(Shared, "a link is followed to what its owner owns" * needs_root()) {
  plant("home/folder", "own");
  plant("home/file", "folder/file");
  write("/home/folder/new", "1");
  write("/home/file", "2");
  CHECK(root.read("home/own/new") + root.read("home/own/file") == "12");
  CHECK(stat("/home/file").uid == workload);

  plant("home/strangers", "own", workload + 1);
  const auto user = WriteOptions().user(as_workload);
  CHECK(refusal_of(agent.write_file("/home/strangers/file", "", user)) == "permission_denied");
  plant("home/soon", "own/later");
  write("/home/soon", "3", user);
  CHECK(root.read("home/own/later") == "3");
}

TEST_CASE_FIXTURE(Shared, "a link that comes during an upload is judged too" * needs_root()) {
  Upload upload = loop.wait(agent.upload("/home/new"));
  plant("home/new", "/etc/passwd");
  CHECK(refusal_of(upload.finish()) == "permission_denied");
  CHECK(root.read("etc/passwd") == "root's");
}

TEST_CASE_FIXTURE(Shared, "every call can act with a user's rights alone" * needs_root()) {
  ::chmod((root / "etc").c_str(), 0700);
  const auto as = [](auto options) { return options.user(as_workload); };
  const std::string denied = "permission_denied EACCES";
  const char* file = "/etc/passwd";
  CHECK(refusal_of(agent.stat(file, as(StatOptions()))) == denied);
  CHECK(refusal_of(agent.list("/etc", as(ReadOptions()))) == denied);
  CHECK(refusal_of(agent.read_file(file, as(ReadOptions()))) == denied);
  CHECK(refusal_of(agent.read_part(file, 0, 1, as(ReadOptions()))) == denied);
  CHECK(refusal_of(agent.write_file(file, "", as(WriteOptions()))) == denied);
  CHECK(refusal_of(agent.upload(file, as(WriteOptions()))) == denied);
  CHECK(refusal_of(agent.download(file, as(DownloadOptions()))) == denied);
  CHECK(refusal_of(agent.mkdir("/new", as(MkdirOptions()))) == denied);
  CHECK(refusal_of(agent.remove("/etc", as(RemoveOptions().recursive()))) == denied);
  CHECK(refusal_of(agent.rename("/etc", "/home/etc", as(RenameOptions()))) == denied);
  CHECK(refusal_of(agent.symlink("x", "/new", as(SymlinkOptions()))) == denied);
  CHECK(refusal_of(agent.set_attributes(file, as(Attributes().mode(0)))) == denied);
  CHECK(refusal_of(agent.watch("/etc", as(WatchOptions()))) == denied);
  CHECK(refusal_of(agent.set_attributes("/home", as(Attributes().uid(0)))) ==
        "permission_denied EPERM");
  CHECK(refusal_of(agent.stat("/", StatOptions().user("no-such-user"))) == "not_found user");
}

TEST_CASE_FIXTURE(Shared, "calls of several users at once keep their own rights" * needs_root()) {
  ::chmod((root / "home").c_str(), 0777);
  std::vector<Pending<void>> writes;
  const auto owner = [](uid_t number) { return number % 3 == 0 ? 0 : workload + number % 3; };
  for (uid_t i = 0; i < 90; ++i) {
    WriteOptions options;
    if (owner(i) != 0) options.user(std::to_string(owner(i)));
    writes.push_back(loop.start(agent.write_file("/home/" + std::to_string(i), "", options)));
  }
  for (uid_t i = 0; i < writes.size(); ++i) {
    writes[i].get();
    const FileEntry entry = stat("/home/" + std::to_string(i));
    CHECK(entry.uid == owner(i));
    CHECK(entry.gid == owner(i));
  }
}

TEST_CASE_FIXTURE(Shared, "a user replaces its own file, whatever the group" * needs_root()) {
  const auto user = WriteOptions().user(as_workload);
  loop.wait(agent.set_attributes("/home/own/file", Attributes().gid(0)));
  write("/home/own/file", "new", user);
  CHECK(stat("/home/own/file").gid == 0);

  loop.wait(agent.set_attributes("/home/own/file", Attributes().mode(0444)));
  CHECK(refusal_of(agent.write_file("/home/own/file", "", user)) == "permission_denied EACCES");
  CHECK(paths_below(root / "home/own") == "file");
  CHECK(root.read("home/own/file") == "new");
}

TEST_CASE_FIXTURE(RunningAgent, "only the agent's own user follows /proc's links" * needs_root()) {
  const std::string through = "/proc/self/root" + (home / "file");
  loop.wait(agent.write_file(through, "text"));
  CHECK(home.read("file") == "text");
  ::chmod(home.path().c_str(), 0777);
  CHECK(loop.failure(agent.read_file(through, ReadOptions().user(as_workload))).errno_name() ==
        "ELOOP");
  CHECK(loop.failure(agent.remove(through, RemoveOptions().user(as_workload))).errno_name() ==
        "ELOOP");
}

TEST_CASE_FIXTURE(RunningAgent, "a user's link into /proc is not followed" * needs_root()) {
  Process process =
      loop.wait(agent.spawn(Command::shell("echo; sleep 600 & wait").user(as_workload)));
  loop.wait(process.read());
  std::filesystem::create_symlink("/proc/" + std::to_string(process.pid()), home / "link");
  REQUIRE(::lchown((home / "link").c_str(), workload, workload) == 0);
  CHECK(loop.failure(agent.write_file(home / "link/comm", "x")).message() ==
        Contains("a link of user"));
}

TEST_CASE_FIXTURE(Shared, "a user syncs a write to a directory it cannot read" * needs_root()) {
  ::chmod((root / "etc").c_str(), 0733);
  write("/etc/new", "text", WriteOptions().user(as_workload).sync());
  CHECK(root.read("etc/new") == "text");
}

}  // namespace
}  // namespace bellhop::test
