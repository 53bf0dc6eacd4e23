#include "harness/files.hpp"
#include "methods/fs.hpp"

#include <fmt/format.h>

#include <fcntl.h>
#include <sys/stat.h>

namespace bellhop::test {
namespace {

struct Names : Files {
  using Files::Files;

  /// Hard links, since they are far quicker to make than files.
  void fill(const std::string& folder, int count, std::size_t width) const {
    root.write("seed", "");
    std::filesystem::create_directory(root / folder);
    for (int i = 0; i < count; ++i) {
      std::filesystem::create_hard_link(root / "seed",
                                        root / fmt::format("{}/{:0{}}", folder, i, width));
    }
  }

  methods::ListResult page(const std::optional<Bytes>& after, std::uint64_t limit) {
    const methods::ListParams request{"/many", after, limit};
    return loop.wait(agent.call<methods::ListResult>("fs.list", request));
  }
};

TEST_CASE_FIXTURE(Names, "mkdir gives the mode that is asked for, and makes parents if told to") {
  loop.wait(agent.mkdir("/a/b/", MkdirOptions().parents().mode(03777)));
  CHECK(stat("/a").mode == 0755);
  CHECK(stat("/a/b").mode == 03777);
  loop.wait(agent.mkdir("/a/b/shared", MkdirOptions().mode(0775)));
  CHECK(stat("/a/b/shared").mode == 02775);
  link("link", "a");
  root.write("file", "");
  for (const char* path : {"/", "/a/b", "/link", "/a/b/.."}) {
    loop.wait(agent.mkdir(path, MkdirOptions().parents()));
    CHECK(refusal_of(agent.mkdir(path)) == "already_exists EEXIST");
  }
  CHECK(refusal_of(agent.mkdir("/file", MkdirOptions().parents())) == "already_exists EEXIST");
  CHECK(refusal_of(agent.mkdir("/c", MkdirOptions().mode(010000))) == "invalid_params mode");
  CHECK(refusal_of(agent.mkdir("/x/y/" + std::string(300, 'z'), MkdirOptions().parents())) ==
        "io ENAMETOOLONG");
  CHECK(root.names() == "a file link");
}

TEST_CASE_FIXTURE(Names, "remove takes what its path names, and never what that leads to") {
  root.write("kept/file", "");
  link("link", "kept");
  const auto all = RemoveOptions().recursive();
  for (const char* path : {"/", "/kept/.", "/kept/..", "/link/."}) {
    CHECK(refusal_of(agent.remove(path, all)) == "invalid_params path");
  }
  CHECK(refusal_of(agent.remove("/link/", all)) == "io ENOTDIR");
  CHECK(refusal_of(agent.remove("/kept")) == "io ENOTEMPTY");
  CHECK(refusal_of(agent.remove("/gone", all)) == "not_found ENOENT");
  loop.wait(agent.remove("/link", all));
  CHECK(paths_below(root.path()) == "kept kept/file");
}

TEST_CASE_FIXTURE(Names, "a tree is removed however deep or wide it is") {
  Fd at(::open(root.path().c_str(), O_PATH | O_CLOEXEC));
  for (int depth = 0; depth < 3000; ++depth) {
    REQUIRE(::mkdirat(at.get(), "deep", 0755) == 0);
    at = Fd(::openat(at.get(), "deep", O_PATH | O_CLOEXEC));
  }
  for (int i = 0; i < 1100; ++i) root.write(fmt::format("deep/{}/file", i), "");
  loop.wait(agent.remove("/deep", RemoveOptions().recursive()));
  CHECK(root.names().empty());
}

TEST_CASE_FIXTURE(Names, "rename replaces a name, and moves a link and not its target") {
  root.write("a", "1");
  root.write("b", "2");
  loop.wait(agent.symlink("caf\xe9", "/link"));
  loop.wait(agent.rename("/a", "/b"));
  loop.wait(agent.rename("/link", "/moved"));
  CHECK(root.read("b") == "1");
  CHECK(stat("/moved", false).target == Bytes("caf\xe9"));
  CHECK(refusal_of(agent.rename("/b", "/c/")) == "io ENOTDIR");
  CHECK(refusal_of(agent.rename("/b", "")) == "invalid_params to");
  CHECK(refusal_of(agent.symlink("", "/c")) == "invalid_params target");
  CHECK(refusal_of(agent.symlink("a\0b"s, "/c")) == "invalid_params target");
  CHECK(root.names() == "b moved");
}

TEST_CASE_FIXTURE(Names, "set changes what it is given, and a link itself") {
  root.write("file", "");
  link("link", "file");
  loop.wait(agent.set_attributes("/file", Attributes().mode(0).mtime_ns(-1)));
  loop.wait(agent.set_attributes("/link", Attributes().mtime_ns(5)));
  CHECK(refusal_of(agent.set_attributes("/link", Attributes().mode(0777).mtime_ns(6))) ==
        "unsupported");
  CHECK(refusal_of(agent.set_attributes("/file", Attributes().uid(UINT32_MAX))) ==
        "invalid_params uid");
  CHECK(stat("/link", false).mtime_ns == 5);
  CHECK(stat("/file").mtime_ns == -1);
  CHECK(stat("/file").mode == 0);
  loop.wait(agent.set_attributes("/", Attributes().mtime_ns(9)));
  CHECK(stat("/").mtime_ns == 9);
}

TEST_CASE_FIXTURE(Names, "a change goes through links and dots as the kernel would") {
  root.write("a/b/c/file", "");
  link("abs", "/a/b/c");
  link("a/rel", "b/../../abs/..");
  link("up", "../../a");
  write("/abs/../one", "");
  write("/a/rel/./two", "");
  write("/up/rel//c/new/three", "", WriteOptions().parents());
  CHECK(paths_below(root / "a/b") == "c c/file c/new c/new/three one two");

  link("dangling", "no/such");
  CHECK(refusal_of(agent.mkdir("/dangling/x", MkdirOptions().parents())) == "not_found ENOENT");
  link("slash", "new/");
  CHECK(refusal_of(agent.write_file("/slash", "")) == "io EISDIR");
  link("loop", "loop");
  CHECK(refusal_of(agent.mkdir("/loop/x")) == "io ELOOP");
}

TEST_CASE_FIXTURE(Names, "no change leads out of the root") {
  home.write("out/secret", "outside");
  link("absolute", home / "out");
  link("relative", "../../../.." + (home / "out"));
  const std::string before = describe_tree(home / "out");
  for (const std::string& out : {"/absolute"s, "/relative"s, "/../.." + (home / "out")}) {
    CAPTURE(out);
    const std::string missing = "not_found ENOENT";
    CHECK(refusal_of(agent.mkdir(out + "/new")) == missing);
    CHECK(refusal_of(agent.remove(out + "/secret")) == missing);
    CHECK(refusal_of(agent.rename(out + "/secret", "/here")) == missing);
    CHECK(refusal_of(agent.symlink("x", out + "/new")) == missing);
    CHECK(refusal_of(agent.set_attributes(out + "/.", Attributes().mode(0777))) == missing);
    CHECK(refusal_of(agent.upload(out + "/secret")) == missing);
    CHECK(refusal_of(agent.download(out + "/secret")) == missing);
    CHECK(refusal_of(agent.watch(out)) == missing);
  }
  CHECK(describe_tree(home / "out") == before);
}

TEST_CASE_FIXTURE(Names, "a long listing reads its directory once, and a new one reads it again") {
  fill("many", 100, 3);
  const auto first = page(std::nullopt, 10);
  root.write("many/010a", "");
  std::filesystem::remove(root / "many/010");
  const auto second = page(first.next, 10);
  CHECK(second.entries.size() == 9);
  CHECK(second.entries.front().name == "011");
  CHECK(page(first.next, 10).entries.front().name == "010a");
  root.write("many/020a", "");
  const auto again = page(std::nullopt, 20);
  CHECK(page(again.next, 10).entries.front().name == "020");
  CHECK(page(second.next, 10).entries[1].name == "020a");

  const auto last = page(std::nullopt, 10);
  std::filesystem::rename(root / "many", root / "former");
  root.write("many/other", "");
  CHECK(page(last.next, 10).entries.front().name == "other");
}

TEST_CASE("a listing whose names do not fit in memory is whole all the same") {
  Names names({"--memory-budget-mib", "1"});
  names.fill("many", 3000, 200);
  int count = 0;
  std::optional<Bytes> after;
  do {
    const auto page = names.page(after, 100);
    for (const DirEntry& entry : page.entries) REQUIRE(std::stoi(entry.name.str()) == count++);
    after = page.next;
  } while (after);
  CHECK(count == 3000);
}

TEST_CASE_FIXTURE(Names, "a write that fails takes no parents from under another") {
  for (int round = 0; round < 200; ++round) {
    const std::string folder = fmt::format("/{}/a/b/c/", round);
    const auto options = WriteOptions().parents();
    auto bad = loop.start(agent.write_file(folder + std::string(300, 'x'), "", options));
    write(folder + "good", "", options);
    CHECK(bad.failure().errno_name() == "ENAMETOOLONG");
  }
}

}  // namespace
}  // namespace bellhop::test
