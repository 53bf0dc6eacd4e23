#include "harness/files.hpp"
#include "harness/flaky_proxy.hpp"

#include <sys/resource.h>

#include <csignal>
#include <fstream>

namespace bellhop::test {
namespace {

const char* const hash_of_abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

struct Streams : Files {
  std::string rest_of(Download& download) {
    std::string bytes;
    while (const auto more = loop.wait(download.read())) bytes += *more;
    return bytes;
  }

  /// Sends more than a window, so that the agent has written some of it.
  Upload begin_upload(const Bytes& path, const WriteOptions& options = WriteOptions()) {
    Upload upload = loop.wait(agent.upload(path, options));
    loop.wait(upload.write(noise(1 << 20)));
    return upload;
  }

  void stop(int signal) {
    program.signal(signal);
    program.wait();
  }
};

TEST_CASE_FIXTURE(Streams, "a file streams each way, whatever its size") {
  for (const std::size_t size : {0U, 1U, 256U << 10U, (5U << 20U) + 1}) {
    CAPTURE(size);
    const std::string bytes = noise(size);
    write("/a/file", bytes, WriteOptions().size(size).parents().mode(0600).mtime_ns(7).sync());
    Download download = loop.wait(agent.download("/a/file"));
    CHECK(download.entry().size == size);
    CHECK(download.entry().mode == 0600);
    CHECK(download.entry().mtime_ns == 7);
    CHECK((rest_of(download) == bytes));
  }
  CHECK(paths_below(root.path()) == "a a/file");
}

TEST_CASE_FIXTURE(Streams, "an upload is over once a step of it is given up") {
  Upload upload = loop.wait(agent.upload("/file"));
  program.signal(SIGSTOP);
  SUBCASE("a write") {
    auto writing = loop.start(upload.write(noise(8 << 20)));
    writing.cancel();
    CHECK(writing.failure().name() == "cancelled");
    program.signal(SIGCONT);
    CHECK(loop.failure(upload.finish()).name() == "cancelled");
    CHECK_FALSE(loop.wait(agent.stat("/file")));
  }
  SUBCASE("its finish") {
    auto finishing = loop.start(upload.finish());
    upload.cancel();
    CHECK(finishing.failure().name() == "cancelled");
    program.signal(SIGCONT);
  }
}

TEST_CASE_FIXTURE(Streams, "a unary call of a stream is refused, and harms no other") {
  root.write("file", "abc");
  Download download = loop.wait(agent.download("/file"));
  const Error error = loop.failure(agent.call("scan_stream"));
  CHECK(error.message() == "`scan_stream` is a stream, so open it");
  CHECK(error.delivery() == Delivery::not_sent);
  CHECK(rest_of(download) == "abc");
}

TEST_CASE_FIXTURE(Streams, "a sparse file of 5 GiB is read at its end") {
  constexpr std::uint64_t size = std::uint64_t{5} << 30U;
  root.write("sparse", "");
  std::filesystem::resize_file(root / "sparse", size - 3);
  std::ofstream(root / "sparse", std::ios::app) << "end";

  const FilePart part = loop.wait(agent.read_part("/sparse", size - 4, 100));
  CHECK(part.bytes == "\0end"s);
  CHECK(part.file_size == size);
  Download download = loop.wait(agent.download("/sparse", DownloadOptions().offset(size - 3)));
  CHECK(rest_of(download) == "end");
  download = loop.wait(agent.download("/sparse", DownloadOptions().offset(size + 1)));
  CHECK(rest_of(download).empty());
}

TEST_CASE_FIXTURE(Streams, "a download ends at the size that it announced, or says why not") {
  root.write("log", noise(4 << 20));
  Download download = loop.wait(agent.download("/log"));
  SUBCASE("it grows") {
    std::ofstream(root / "log", std::ios::app) << "more";
    CHECK(rest_of(download).size() == 4 << 20);
  }
  SUBCASE("it shrinks") {
    std::filesystem::resize_file(root / "log", 3 << 20);
    CHECK(failure_of([&] { rest_of(download); }).message() == "read /log: it shrank meanwhile");
  }
}

TEST_CASE_FIXTURE(RunningAgent, "files under /proc stream both ways, though they have no size") {
  loop.wait(agent.write_file("/proc/self/comm", "renamed", WriteOptions().size(7)));
  Download download = loop.wait(agent.download("/proc/self/comm"));
  CHECK(download.size_unknown());
  CHECK(loop.wait(download.read()) == "renamed\n");
  CHECK_FALSE(loop.wait(download.read()));
}

TEST_CASE_FIXTURE(Streams, "an upload is checked against its size and its hash") {
  root.write("a", "old");
  const auto refusal = [&](const char* bytes, const WriteOptions& options) {
    return loop.failure(agent.write_file("/a", bytes, options)).message();
  };
  CHECK(refusal("abc", WriteOptions().size(2)) == "write /a: the size is 2 bytes, and more came");
  CHECK(refusal("abc", WriteOptions().size(4)) == "write /a: the size is 4 bytes, and 3 came");
  CHECK(refusal("abd", WriteOptions().sha256(hash_of_abc)) == Contains("the SHA-256 is a52d159f"));
  CHECK(refusal("abd", WriteOptions().sha256(hash_of_abc).append()) == Contains("the SHA-256"));
  CHECK(refusal("abc", WriteOptions().sha256("abc")) == Contains("64 digits of hex"));
  CHECK(root.read("a") == "old");
  CHECK(root.names() == "a");

  write("/a", "abc", WriteOptions().sha256(hash_of_abc).append());
  CHECK(root.read("a") == "oldabc");
}

TEST_CASE_FIXTURE(Streams, "an upload that cannot land fails before any byte is sent") {
  root.write("folder/file", "");
  CHECK(refusal_of(agent.upload("/folder")) == "io EISDIR");
  CHECK(refusal_of(agent.upload("/no/file")) == "not_found ENOENT");
  CHECK(refusal_of(agent.upload("/folder/file/a/b", WriteOptions().parents())) == "io ENOTDIR");
}

TEST_CASE_FIXTURE(Streams, "an upload that is broken off leaves the old file, and nothing else") {
  root.write("a", "old");
  std::array uploads = {begin_upload("/a"), begin_upload("/a", WriteOptions().append()),
                        begin_upload("/x/y/new", WriteOptions().parents())};
  SUBCASE("it is dropped") { uploads = {}; }
  SUBCASE("the agent is killed") { stop(SIGKILL); }
  SUBCASE("the connection is cut") {
    const FlakyProxy proxy(loop, socket, 300'000, 300'000);
    const Agent through(loop.executor(), proxy.path());
    CHECK(refusal_of(through.write_file("/a", noise(5 << 20))) == "disconnected");
  }
  SUBCASE("there is no more room") {
    const rlimit small{2 << 20, 2 << 20};
    REQUIRE(::prlimit(program.pid(), RLIMIT_FSIZE, &small, nullptr) == 0);
    CHECK(refusal_of(agent.write_file("/a", noise(5 << 20))) == "io EFBIG");
  }
  uploads = {};
  if (program.running()) stop(SIGTERM);
  CHECK(root.read("a") == "old");
  CHECK(root.names() == "a");
}

TEST_CASE_FIXTURE(Streams, "an upload takes the mode that the file has when it lands") {
  root.write("a", "old");
  Upload upload = begin_upload("/a");
  loop.wait(agent.set_attributes("/a", Attributes().mode(0600)));
  loop.wait(upload.finish());
  CHECK(stat("/a").mode == 0600);
  CHECK(stat("/a").size == 1 << 20);
}

TEST_CASE("where a file must have a name, the next write removes what a killed agent left") {
  without_nameless_files([] {
    Streams first;
    first.root.write("a", "old");
    CHECK(first.refusal_of(first.agent.write_file("/a", "abc", WriteOptions().size(4))) == "io");
    CHECK(first.root.names() == "a");

    const Upload upload = first.begin_upload("/a");
    first.write("/a", "beside");  // It must not take the upload's file for an abandoned one.
    first.stop(SIGKILL);
    CHECK(first.root.read("a") == "beside");
    CHECK(first.root.names() == Contains(".bellhop-"));

    RunningAgent second;
    second.loop.wait(second.agent.write_file(first.root / "a", "new"));
    second.loop.wait(second.agent.write_file(first.root / "b", "new"));
    CHECK(first.root.read("a") == "new");
    CHECK(first.root.names() == "a b");
  });
}

}  // namespace
}  // namespace bellhop::test
