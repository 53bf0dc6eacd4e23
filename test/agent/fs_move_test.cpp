#include "client/shell.hpp"
#include "harness/files.hpp"

#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>

namespace bellhop::test {
namespace {

struct stat status_of(const std::string& path) {
  struct stat status{};
  ::lstat(path.c_str(), &status);
  return status;
}

doctest::skip needs_two_file_systems() {
  return {status_of("/dev/shm/.").st_dev ==
          status_of(std::filesystem::temp_directory_path() / ".").st_dev};
}

/// `far` is on another file system than `files`.
struct Moves : Shell {
  Moves() {
    const auto result = script(
        "mkdir -p tree/empty tree/sub; echo one >tree/sub/a; ln tree/sub/a tree/b; ln -s /gone "
        "tree/link; mkfifo tree/fifo;"
        "truncate -s 50M tree/sparse; echo end >>tree/sparse; chmod 4750 tree/b; chmod 1700 "
        "tree/sub; touch -d 2001-02-03 tree/sub");
    REQUIRE(result.status == 0);
  }

  Folder far{"/dev/shm"};
};

TEST_CASE_FIXTURE(Moves, "a tree moves between file systems as it is" * needs_two_file_systems()) {
  set_xattr(files / "tree/sparse", "system.posix_acl_access", sample_acl());
  if (::geteuid() == 0) REQUIRE(::lchown((files / "tree/link").c_str(), 5, 6) == 0);
  const std::string tree = describe_tree(files / "tree");
  const std::string attributes = xattrs_of(files / "tree/sparse");
  const uid_t owner = status_of(files / "tree/link").st_uid;

  CHECK(complaint({"mv", files / "tree", far.path()}) == "0 ");
  CHECK(files.names() + "|" + far.names() == "|tree");
  CHECK(describe_tree(far / "tree") == tree);
  CHECK(xattrs_of(far / "tree/sparse") == attributes);
  CHECK(status_of(far / "tree/link").st_uid == owner);
  CHECK(status_of(far / "tree/b").st_ino == status_of(far / "tree/sub/a").st_ino);
  CHECK(status_of(far / "tree/sparse").st_blocks < 10'000);

  files.write("file", "old");
  loop.wait(agent.rename(far / "tree/b", files / "file"));
  CHECK(files.read("file") == "one\n");
}

TEST_CASE_FIXTURE(Moves,
                  "a move that fails leaves both sides as they were" * needs_two_file_systems()) {
  std::string expected = "directory not empty";
  RenameOptions options;
  SUBCASE("the destination is in the way") { far.write("tree/kept", ""); }
  SUBCASE("it is not to be replaced") {
    std::filesystem::create_directory(far / "tree");
    options.no_replace();
    expected = "file exists";
  }
  SUBCASE("there is no room") {
    const rlimit small{1 << 20, 1 << 20};
    REQUIRE(::prlimit(program.pid(), RLIMIT_FSIZE, &small, nullptr) == 0);
    expected = "file too large";
  }
  SUBCASE("it is too deep") {
    script("mkdir -p tree/$(seq -s / 130)");
    expected = "over 128 directories deep";
  }
  const std::string before = describe_tree(files.path()) + paths_below(far.path());
  CHECK(loop.failure(agent.rename(files / "tree", far / "tree", options)).message() ==
        Contains(expected));
  CHECK(describe_tree(files.path()) + paths_below(far.path()) == before);
}

TEST_CASE_FIXTURE(Moves, "a move that is cut short loses nothing, and can be repeated" *
                             needs_two_file_systems()) {
  script("cd tree; seq 3000 | xargs touch");
  const std::string tree = describe_tree(files / "tree");
  auto moving = loop.start(agent.rename(files / "tree", far / "tree"));
  poll_until([&] {
    loop.settle();
    return !far.names().empty();
  });
  program.signal(SIGKILL);
  program.wait();

  if (!std::filesystem::exists(far / "tree")) {
    CHECK(describe_tree(files / "tree") == tree);
    RunningAgent next;
    next.loop.wait(next.agent.rename(files / "tree", far / "tree"));
    CHECK(far.names() == "tree");
  }
  CHECK(describe_tree(far / "tree") == tree);
}

TEST_CASE_FIXTURE(Moves, "what is written during a move is in the copy or stays in the source" *
                             needs_two_file_systems()) {
  script("cd tree; seq 3000 | xargs touch");
  auto moving = loop.start(agent.rename(files / "tree", far / "tree"));
  poll_until([&] {
    loop.settle();
    return !far.names().empty();
  });
  program.signal(SIGSTOP);
  const std::string written =
      script(
          "cd tree && for f in $(seq 3000) new; do echo late >>$f; done; grep -rlx late . | wc -l")
          .out;
  program.signal(SIGCONT);
  loop.until([&] { return moving.done(); });
  CHECK(
      script("grep -rlx late tree " + (far / "tree") + " | sed 's,.*/,,' | sort -u | wc -l").out ==
      (written.empty() ? "0\n" : written));
}

TEST_CASE_FIXTURE(Shell, "mv -n replaces nothing") {
  files.write("a", "a");
  files.write("b", "b");
  CHECK(complaint({"mv", "-n", files / "a", files / "b"}) == Contains("file exists"));
  CHECK(complaint({"mv", "-n", files / "a", files / "c"}) == "0 ");
  CHECK(files.read("b") + files.read("c") == "ba");
}

TEST_CASE_FIXTURE(Shell, "rm -r -f is not put off by another that removes the same tree") {
  for (int round = 0; round < 3; ++round) {
    const auto result = script(
        "for a in $(seq 30); do seq -f tree/$a/%g/x 10; done | xargs mkdir -p;"
        "bellhop rm -r -f $PWD/tree & one=$!; bellhop rm -r -f $PWD/tree && wait $one");
    CHECK_MESSAGE(result.status == 0, result.err);
    CHECK(files.names().empty());
  }
}

}  // namespace
}  // namespace bellhop::test
