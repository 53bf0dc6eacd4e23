#include "harness/files.hpp"
#include "os/read_check.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <csignal>
#include <fstream>

namespace bellhop::test {
namespace {

/// Each way in which a file can change, and whether a read that it meets must succeed.
struct Change {
  const char* name;
  const char* script;  // It runs beside `file` and `other`, which differ and have the same size.
  bool is_harmless;
};

constexpr auto file_changes = std::to_array<Change>({
    {"it is replaced", "mv other file", true},
    {"it is removed", "rm file", true},
    {"it grows", "echo more >>file", true},
    {"its mode changes", "chmod 600 file", true},
    {"it is overwritten", "dd if=other of=file conv=notrunc status=none", false},
    {"its first byte changes, and its time is put back",
     "touch -r file other; printf x | dd of=file conv=notrunc status=none; touch -r other file",
     false},
    {"its first byte changes, and it grows",
     "printf x | dd of=file conv=notrunc status=none; echo more >>file", false},
    {"it is written anew, longer", "cat other other >file", false},
    {"it is written anew, longer and with the same start",
     "head -c 5000000 file >start; cat start other >file", false},
    {"it shrinks", "truncate -s 6000000 file", false},
    {"it shrinks and grows back", "truncate -s 10 file; truncate -r other file", false},
});

struct Versions : Files {
  void prepare(const Folder& folder) const {
    folder.write("file", first);
    folder.write("other", other);
  }

  static void make(const Change& change, const Folder& folder) {
    output_of({"sh", "-c", "cd \"$0\"; "s + change.script, folder.path()});
  }

  const std::string first = noise(8 << 20);
  const std::string other = noise(8 << 20, 2);
};

TEST_CASE_FIXTURE(Versions,
                  "a download gives one version of a file, or an error before its last bytes") {
  for (const Change& change : file_changes) {
    CAPTURE(std::string(change.name));
    prepare(root);
    ClientStream stream = loop.wait(
        agent.open("fs.download", params("path", "/file"), CallOptions().window(100'000)));
    std::string got = loop.wait(stream.read()).value().bytes;
    make(change, root);

    const auto read_rest = [&] {
      while (const auto chunk = loop.wait(stream.read())) got += chunk->bytes;
    };
    if (change.is_harmless) {
      read_rest();
      CHECK((got == first));
    } else {
      CHECK(failure_of(read_rest).message() == Contains(" meanwhile"));
      CHECK(got.size() < first.size());
    }
  }
}

TEST_CASE_FIXTURE(Versions, "a download notices a write through a mapping, which sets no time") {
  prepare(root);
  const Fd file(::open((root / "file").c_str(), O_RDWR | O_CLOEXEC));
  auto* mapped =
      static_cast<char*>(::mmap(nullptr, first.size(), PROT_WRITE, MAP_SHARED, file.get(), 0));
  std::ranges::copy(first, mapped);
  for (int count = 0; count < 3; ++count) {  // The later ones find the file's time well past.
    ClientStream stream = loop.wait(
        agent.open("fs.download", params("path", "/file"), CallOptions().window(100'000)));
    loop.wait(stream.read());
    std::ranges::copy(count % 2 == 0 ? other : first, mapped);
    CHECK(loop.failure(stream.wait()).message() == Contains("it was overwritten meanwhile"));
  }
  ::munmap(mapped, first.size());
}

TEST_CASE_FIXTURE(Versions, "cat gives one version of a file, or fails") {
  for (const Change& change : file_changes) {
    CAPTURE(std::string(change.name));
    prepare(root);
    const std::string script =
        R"(cd "$1"; "$0" -c "$2" cat /file | { dd bs=1 count=1 status=none; )"s + change.script +
        "; cat; }";
    const auto result =
        Program({"bash", "-o", "pipefail", "-c", script, BELLHOP_COMMAND, root.path(), socket})
            .wait();
    CHECK(result.status == (change.is_harmless ? 0 : 1));
    if (change.is_harmless) CHECK((result.out == first));
  }
}

TEST_CASE_FIXTURE(Versions,
                  "read_file never joins two versions of a file that keeps being replaced") {
  prepare(root);
  Program swapper(
      {"sh", "-c",
       R"(cd "$0"; mv file one; while :; do for f in one other; do ln $f new; mv new file; done; done)",
       root.path()});
  poll_until(
      [&] { return std::filesystem::exists(root / "one") && loop.wait(agent.stat("/file")); });
  for (int count = 0; count < 20; ++count) {
    const std::string got = read("/file");
    CHECK((got == first || got == other));
  }
  swapper.signal(SIGKILL);
  swapper.wait();
}

TEST_CASE_FIXTURE(Versions, "a push sends one version of a file, or changes nothing") {
  const Folder host;
  for (const Change& change : file_changes) {
    CAPTURE(std::string(change.name));
    prepare(host);
    root.write("copy", "old");
    // The connection runs on this loop, so the push stands still while the callback runs.
    bool is_made = false;
    const auto on_data = [&](const TracedMessage& message) {
      if (message.is_sent && message.body_bytes && !std::exchange(is_made, true))
        make(change, host);
    };
    const Agent traced(loop.executor(), socket, ConnectOptions().trace(on_data));
    auto pushing = loop.start(traced.push(host / "file", "/copy"));
    if (change.is_harmless) {
      pushing.get();
    } else {
      CHECK(pushing.failure().message() == Contains(" meanwhile"));
    }
    CHECK((root.read("copy") == (change.is_harmless ? first : "old")));
  }
}

TEST_CASE("a read in one piece is checked too, also within one tick of the clock") {
  const Folder folder;
  folder.write("file", "first");
  const Fd file(::open((folder / "file").c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  ::fstat(file.get(), &status);
  ReadCheck overwritten(file, status, 0, "file");
  ReadCheck grown(file, status, 0, "file");

  std::ofstream(folder / "file", std::ios::app) << "!";
  CHECK_NOTHROW(grown.check_whole("first"));
  folder.write("file", "other");
  CHECK(failure_of([&] { overwritten.check_whole("first"); }).message() ==
        "read file: it was overwritten meanwhile");
}

TEST_CASE("a checksum depends on every byte, and not on how they are cut up") {
  const std::string bytes = noise(300);
  const auto sum_of = [](std::string_view all, std::size_t step) {
    SparseHash<Checksum> sum;
    for (std::size_t at = 0; at < all.size(); at += step) sum.add(at, all.substr(at, step));
    return sum.result();
  };
  for (std::size_t index = 0; index < bytes.size(); ++index) {
    std::string changed = bytes;
    changed[index] = static_cast<char>(changed[index] ^ 0x80);
    CHECK((sum_of(bytes, index + 1) == sum_of(bytes, 300)));
    CHECK((sum_of(changed, 300) != sum_of(bytes, 300)));
  }
}

}  // namespace
}  // namespace bellhop::test
