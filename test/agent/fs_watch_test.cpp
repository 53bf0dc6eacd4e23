#include "harness/files.hpp"

#include <fmt/format.h>

#include <fcntl.h>

#include <csignal>
#include <fstream>
#include <set>

namespace bellhop::test {
namespace {

using Events = std::set<std::string>;

struct Watching : Files {
  Watching() { root.write("w/old/file", ""); }

  void begin(const Bytes& path, const WatchOptions& options = WatchOptions().recursive()) {
    changes = loop.wait(agent.watch(path, options));
  }

  std::string next() {
    const std::optional<FileEvent> event = loop.wait(changes.read());
    if (!event) return "end";
    return fmt::format("{} {}", boost::describe::enum_to_string(event->kind, ""),
                       event->path.str());
  }

  /// All that comes before `last`.
  Events until(const std::string& last) {
    Events events;
    for (std::string event; (event = next()) != last; events.insert(event)) REQUIRE(event != "end");
    return events;
  }

  /// All that has happened so far.
  Events so_far() {
    const std::string mark = fmt::format("w/mark{}", marks++);
    link(mark, "x");
    return until("created /" + mark);
  }

  /// So that it sees what is done meanwhile only afterwards.
  void while_stopped(const std::function<void()>& action) const {
    program.signal(SIGSTOP);
    action();
    program.signal(SIGCONT);
  }

  void move(const char* from, const char* to) const {
    std::filesystem::rename(root / from, root / to);
  }

  FileWatch changes;
  int marks = 0;
};

TEST_CASE_FIXTURE(Watching, "a plain watch tells of one level, under the caller's path") {
  begin("/w/", WatchOptions());
  root.write("w/caf\xe9", "text");
  root.write("w/old/deep", "");
  move("w/caf\xe9", "w/b");
  CHECK(so_far() ==
        Events{"created /w/caf\xe9", "modified /w/caf\xe9", "removed /w/caf\xe9", "created /w/b"});
}

TEST_CASE_FIXTURE(Watching, "a recursive watch misses nothing in a new directory") {
  begin("/w");
  Events made;
  while_stopped([&] {
    for (int i = 0; i < 2000; ++i) {
      const std::string name = fmt::format("w/new/{}/{}", i % 7, i);
      root.write(name, "");
      made.insert({"created /" + name, fmt::format("created /w/new/{}", i % 7), "created /w/new"});
    }
  });
  CHECK(so_far() == made);
  root.write("w/new/3/later", "");
  CHECK(so_far() == Events{"created /w/new/3/later"});
}

TEST_CASE_FIXTURE(Watching, "a watch follows a directory that moves, until it leaves") {
  begin("/w");
  while_stopped([&] {
    root.write("w/old/inner/a", "");
    move("w/old", "w/new");
  });
  CHECK(so_far().contains("created /w/new/inner/a"));
  root.write("w/new/inner/b", "");
  CHECK(so_far() == Events{"created /w/new/inner/b"});

  move("w/new", "outside");
  root.write("outside/inner/c", "");
  CHECK(so_far() == Events{"removed /w/new"});
}

void check_own_writes() {
  Watching watching;
  watching.begin("/w");
  watching.write("/w/new", "1", WriteOptions().mode(0755).mtime_ns(1));
  CHECK(watching.so_far() == Events{"created /w/new"});
  watching.write("/w/new", "2", WriteOptions().size(1));
  CHECK(watching.so_far() == Events{"modified /w/new"});
  watching.root.write("w/#12", "text");
  CHECK(watching.so_far() == Events{"created /w/#12", "modified /w/#12"});
}

TEST_CASE("the agent's own write is one event, with no temporary file") {
  check_own_writes();
  without_nameless_files(check_own_writes);
}

TEST_CASE_FIXTURE(Watching, "a watch says when it overflowed, and then covers the whole tree") {
  int room = 0;
  std::ifstream("/proc/sys/fs/inotify/max_queued_events") >> room;
  begin("/w");
  while_stopped([&] {
    for (int i = 0; i < room / 4 + 1000; ++i) {
      move("w/old/file", "w/old/other");
      move("w/old/other", "w/old/file");
    }
    root.write("w/unseen/file", "");
    move("w/old", "outside");
  });
  CHECK_FALSE(until("overflow /w").contains("created /w/unseen"));
  root.write("outside/file", "text");
  root.write("w/unseen/later", "");
  CHECK(so_far() == Events{"created /w/unseen/later"});
}

TEST_CASE_FIXTURE(Watching, "a watch ends with the watched directory") {
  begin("/w");
  const Program inside({"env", "-C", root / "w", "sleep", "600"});
  SUBCASE("removed") { loop.wait(agent.remove("/w", RemoveOptions().recursive())); }
  SUBCASE("moved") { move("w", "elsewhere"); }
  until("removed /w");
  CHECK(next() == "end");
}

TEST_CASE_FIXTURE(Watching, "a watch ends when its path leads elsewhere") {
  link("link", "w/old");
  begin("/link");
  SUBCASE("the parent moves") { move("w", "elsewhere"); }
  SUBCASE("the link goes") {
    move("link", "gone");
    root.write("w/old/file", "text");
  }
  until("removed /link");
  CHECK(next() == "end");
}

TEST_CASE_FIXTURE(Watching, "two directories that are exchanged both stay watched") {
  root.write("w/new/other", "");
  begin("/w");
  REQUIRE(::renameat2(AT_FDCWD, (root / "w/old").c_str(), AT_FDCWD, (root / "w/new").c_str(),
                      RENAME_EXCHANGE) == 0);
  CHECK(so_far().contains("created /w/new/file"));
  root.write("w/old/1", "");
  root.write("w/new/2", "");
  CHECK(so_far() == Events{"created /w/old/1", "created /w/new/2"});
}

TEST_CASE_FIXTURE(Watching, "a user's watch covers what becomes readable" * needs_root()) {
  root.write("w/old/inner/file", "");
  output_of({"chmod", "-R", "755", root.path()});
  output_of({"chmod", "744", root / "w/old"});
  begin("/w", WatchOptions().recursive().user("61001"));
  output_of({"chmod", "755", root / "w/old"});
  so_far();
  root.write("w/old/inner/new", "");
  CHECK(so_far() == Events{"created /w/old/inner/new"});
}

TEST_CASE_FIXTURE(Watching, "a tree too deep to watch is an error") {
  output_of(
      {"env", "-C", root / "w", "mkdir", "-p",
       fmt::format("{0}/{0}/{0}/{0}/{0}/{0}", fmt::format("{0}/{0}/{0}", std::string(250, 'a')))});
  CHECK(refusal_of(agent.watch("/w", WatchOptions().recursive())) == "io ENAMETOOLONG");
  loop.wait(agent.remove("/w", RemoveOptions().recursive()));
}

TEST_CASE_FIXTURE(Watching, "a watch on a file outlasts its replacement") {
  link("link", "w/old/file");
  begin("/link");
  root.write("w/old/other", "");
  for (int i = 0; i < 2; ++i) {
    write("/link", "new");
    CHECK(next() == "modified /link");
  }
  loop.wait(agent.remove("/w/old/file"));
  CHECK(next() == "removed /link");
  CHECK(next() == "end");
}

}  // namespace
}  // namespace bellhop::test
