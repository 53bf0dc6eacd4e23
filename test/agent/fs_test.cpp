#include "harness/files.hpp"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <csignal>

namespace bellhop::test {
namespace {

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

TEST_CASE_FIXTURE(Files, "a cancelled write never lands on top of a later one") {
  const auto is_being_written = [&](const std::string& folder) {
    const std::filesystem::directory_iterator open("/proc/" + std::to_string(program.pid()) +
                                                   "/fd");
    return std::any_of(begin(open), end(open), [&](const std::filesystem::path& fd) {
      std::error_code closed;
      return std::filesystem::read_symlink(fd, closed).native().starts_with(root / folder);
    });
  };
  const Words names = {"a", "b", "c", "d", "e", "f"};
  for (const std::string& name : names) {
    std::filesystem::create_directory(root / name);
    auto stale = loop.start(
        agent.write_file("/" + name + "/file", std::string(4 << 20, 's'), WriteOptions().sync()));
    poll_until([&] {
      loop.wait(agent.ping());
      return stale.done() || is_being_written(name);
    });
    stale.cancel();
    write("/" + name + "/file", "fresh");
  }

  program.signal(SIGTERM);  // It waits for the cancelled writes' threads.
  program.wait();
  for (const std::string& name : names) CHECK(root.read(name + "/file").substr(0, 10) == "fresh");
}

TEST_CASE_FIXTURE(Files, "appends at once all land, and one that fails takes no other with it") {
  const rlimit small{100'000, 100'000};
  REQUIRE(::prlimit(program.pid(), RLIMIT_FSIZE, &small, nullptr) == 0);
  for (int round = 0; round < 30; ++round) {
    const std::string name = std::to_string(round);
    std::vector<Pending<void>> appends;
    for (const std::size_t size : {1U, 1U, 200'000U, 1U, 1U, 1U}) {
      appends.push_back(
          loop.start(agent.write_file("/" + name, noise(size), WriteOptions().append())));
    }
    for (Pending<void>& append : appends) loop.until([&] { return append.done(); });
    CHECK(root.read(name).size() == 5);
    CHECK(stat("/" + name).mode == 0644);
  }
}

TEST_CASE_FIXTURE(Files, "a replaced file keeps its access list") {
  // As the kernel stores "user::rw-,user:1000:rw-,group::---,mask::rw-,other::---".
  const std::string list =
      "\2\0\0\0\1\0\6\0\xff\xff\xff\xff\2\0\6\0\xe8\3\0\0\4\0\0\0\xff\xff\xff\xff"
      "\x10\0\6\0\xff\xff\xff\xff\x20\0\0\0\xff\xff\xff\xff"s;
  const char* attribute = "system.posix_acl_access";
  root.write("a", "old");
  if (::setxattr((root / "a").c_str(), attribute, list.data(), list.size(), 0) < 0) {
    MESSAGE("not tested: the temporary folder takes no access lists");
    return;
  }
  write("/a", "new");
  std::string kept(list.size(), '\0');
  ::getxattr((root / "a").c_str(), attribute, kept.data(), kept.size());
  CHECK(printable(kept) == printable(list));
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
  CHECK(cause("") == "invalid_params path");
  CHECK(cause("/a\0b"s) == "invalid_params path");
}

TEST_CASE_FIXTURE(RunningAgent, "a file under /proc is read to its end, though it claims no size") {
  CHECK(loop.wait(agent.read_file("/proc/self/cmdline")) == Contains(socket));
}

TEST_CASE_FIXTURE(RunningAgent, "a link of the kernel's is not written through") {
  CHECK(loop.failure(agent.write_file("/proc/self/fd/1", "x")).name() == "unsupported");
}

}  // namespace
}  // namespace bellhop::test
