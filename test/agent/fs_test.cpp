#include "harness/program.hpp"

#include <sys/resource.h>
#include <sys/stat.h>

namespace bellhop::test {
namespace {

struct RootFolder {
  Folder root;
};

struct Files : RootFolder, RunningAgent {
  Files() : RunningAgent({"--root", root.path()}) {}

  Entry stat(const char* path, bool follow = true) {
    return loop.wait(agent.stat(path, StatOptions().follow(follow))).value();
  }
  std::string read(const Bytes& path) { return loop.wait(agent.read_file(path)); }
  void write(const Bytes& path, std::string bytes, const WriteOptions& options = WriteOptions()) {
    loop.wait(agent.write_file(path, std::move(bytes), options));
  }
  void link(std::string_view name, const std::string& target) const {
    std::filesystem::create_symlink(target, root / name);
  }
};

TEST_CASE_FIXTURE(Files, "a file makes a round trip, whatever its size and name") {
  for (const std::size_t size : {0U, 1U, 2U << 20U, (2U << 20U) + 1, 4U << 20U}) {
    CAPTURE(size);
    const std::string bytes = noise(size);
    write("/caf\xe9", bytes);
    CHECK((root.read("caf\xe9") == bytes));
    CHECK((read("/caf\xe9") == bytes));
  }
  CHECK(root.names() == "caf\xe9");
}

TEST_CASE_FIXTURE(Files, "a host without bodies can use base64") {
  loop.wait(agent.call("fs.write", params("path", "/a", "bytes", "AP8=")));
  CHECK(root.read("a") == "\0\xff"s);
  CHECK(loop.wait(agent.call("fs.read", params("path", "/a", "offset", 1))) ==
        params("size", 2, "eof", true, "bytes", "/w=="));
  CHECK(loop.failure(agent.call("fs.write", params("path", "/a", "bytes", "!"))).field() ==
        "bytes");
  CHECK(loop.failure(agent.call("fs.write", params("path", "/a"))).field() == "bytes");
}

TEST_CASE_FIXTURE(Files, "a part says whether it is the last") {
  root.write("a", "abcdef");
  const auto part = [&](std::uint64_t offset, std::size_t length) {
    const FilePart got = loop.wait(agent.read_part("/a", offset, length));
    CHECK(got.file_size == 6);
    return got.bytes + (got.eof ? "$" : "");
  };
  CHECK(part(1, 2) == "bc");
  CHECK(part(4, 2) == "ef$");
  CHECK(part(4, 9) == "ef$");
  CHECK(part(99, 1) == "$");
  CHECK(loop.failure(agent.read_part("/a", 0, (2 << 20) + 1)).field() == "len");
  CHECK(loop.failure(agent.read_file("/a", ReadOptions().max_bytes(5))).name() == "too_large");
}

TEST_CASE_FIXTURE(Files, "a write sets what it is asked to, and otherwise keeps the mode") {
  write("/a/b/c", "1", WriteOptions().parents().mtime_ns(-1'500'000'000).sync());
  CHECK(stat("/a/b").mode == 0755);
  CHECK(stat("/a/b/c").mode == 0644);
  CHECK(stat("/a/b/c").mtime_ns == -1'500'000'000);

  write("/a/b/c", "2", WriteOptions().mode(04750));
  CHECK(stat("/a/b/c").mode == 04750);
  write("/a/b/c", "3");
  CHECK(stat("/a/b/c").mode == 0750);
  write("/a/b/c", "4", WriteOptions().append());
  CHECK(read("/a/b/c") == "34");
}

TEST_CASE_FIXTURE(Files, "a write that fails midway changes nothing") {
  root.write("a", "old");
  const rlimit small{4096, 4096};
  REQUIRE(::prlimit(program.pid(), RLIMIT_FSIZE, &small, nullptr) == 0);
  const auto fails = [&](const char* path, const WriteOptions& options) {
    return loop.failure(agent.write_file(path, noise(10'000), options)).errno_name() == "EFBIG";
  };
  CHECK(fails("/a", WriteOptions()));
  CHECK(fails("/a", WriteOptions().append()));
  CHECK(fails("/new", WriteOptions().append()));
  CHECK(fails("/x/y/new", WriteOptions().parents()));
  CHECK(root.read("a") == "old");
  CHECK(root.names() == "a");
}

TEST_CASE_FIXTURE(Files, "links are followed or described, as asked") {
  root.write("file", "old");
  link("link", "file");
  link("dangling", "gone");
  write("/link", "new!");
  CHECK(root.read("file") == "new!");
  CHECK(stat("/link").size == 4);
  CHECK(stat("/link", false).target == Bytes("file"));
  CHECK(stat("/dangling", false).type == FileType::symlink);
  CHECK_FALSE(loop.wait(agent.stat("/dangling")));
}

TEST_CASE_FIXTURE(Files, "neither dots nor links lead out of the root") {
  home.write("secret", "outside");
  link("absolute", home / "secret");
  link("relative", "../../../.." + (home / "secret"));
  for (const std::string& path : {"/absolute"s, "/relative"s, "/../.." + (home / "secret")}) {
    CAPTURE(path);
    CHECK(loop.failure(agent.read_file(path)).name() == "not_found");
    CHECK(loop.failure(agent.write_file(path, "changed")).name() == "not_found");
  }
  CHECK(home.read("secret") == "outside");
  write("/../../top", "inside");
  CHECK(root.read("top") == "inside");
}

TEST_CASE_FIXTURE(Files, "a listing is whole and sorted, across pages") {
  for (int i = 0; i < 2100; ++i) root.write("many/" + std::to_string(10'000 + i), "");
  const std::vector<DirEntry> entries = loop.wait(agent.list("/many"));
  REQUIRE(entries.size() == 2100);
  CHECK(entries.front().name == "10000");
  CHECK(entries.back().name == "12099");
  CHECK(entries.back().type == FileType::file);
}

TEST_CASE_FIXTURE(Files, "what cannot be read or written says why") {
  REQUIRE(::mkfifo((root / "fifo").c_str(), 0600) == 0);
  link("loop", "loop");
  const auto cause = [&](const Bytes& path) {
    const Error error = loop.failure(agent.read_file(path));
    CHECK(loop.failure(agent.write_file(path, "x")).name() == error.name());
    return error.name() + " " + error.errno_name() + error.field();
  };
  CHECK(cause("/no/such") == "not_found ENOENT");
  CHECK(cause("/") == "io EISDIR");
  CHECK(cause("/loop") == "io ELOOP");
  CHECK(cause("/fifo") == "unsupported ");
  CHECK(cause("relative") == "invalid_params path");
  CHECK(cause("/a\0b"s) == "invalid_params path");
}

TEST_CASE_FIXTURE(RunningAgent, "a file under /proc is read to its end, though it claims no size") {
  CHECK(loop.wait(agent.read_file("/proc/self/cmdline")) == Contains(socket));
}

}  // namespace
}  // namespace bellhop::test
