#include "harness/files.hpp"
#include "methods/fs.hpp"
#include "support/sodium.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sodium/crypto_onetimeauth.h>

namespace bellhop::test {
namespace {

/// The methods and params that exist for copies, called as they are on the wire.
struct CopyMethods : Files {
  using UploadStream = TypedStream<methods::WriteResult, methods::UploadStart>;

  UploadStream open(const Agent& through, const methods::UploadParams& params) {
    return loop.wait(through.open(methods::fs_upload, params));
  }

  /// The sizes of the nameless files that the agent holds.
  std::string held() const {
    return output_of({"sh", "-c",
                      "find /proc/$0/fd -lname \"$1/#*\" -exec stat -Lc%s {} + 2>/dev/null; true",
                      std::to_string(program.pid()), root.path()});
  }

  void wait_until_held(const std::string& sizes) {
    poll_until([&] {
      loop.settle();
      return held() == sizes;
    });
  }

  /// Starts an upload of "abc", and hangs up once that has arrived.
  void abandon(const methods::UploadParams& params) {
    const Agent other(loop.executor(), socket);
    UploadStream stream = open(other, params);
    loop.wait(stream.write("data", "abc"));
    wait_until_held("3\n");
    other.close();
    loop.failure(stream.wait());
  }

  std::string hash_of(const Bytes& path, std::uint64_t offset = 0) {
    const methods::HashParams params{path, key, offset};
    return loop.wait(agent.call(methods::fs_hash, params)).hash;
  }

  std::string key = std::string(64, '4');  // In hex, for bytes that are all 'D'.
  methods::UploadParams resumable{.path = "/file", .upload_id = "one", .hash_key = key};
};

TEST_CASE_FIXTURE(CopyMethods, "a hash is as the protocol defines it, with or without holes") {
  const std::string bytes = std::string(4096, '\0') + "abc" + std::string(9000, '\0');
  root.write("dense", bytes);
  root.write("sparse", bytes.substr(0, 4099));
  std::filesystem::resize_file(root / "sparse", bytes.size());

  const std::string hashed =
      "\0\0\0\0\0\0\x10\0"s + bytes.substr(4096, 4096) + "\0\0\0\0\0\0\x33\x2b"s;
  std::array<unsigned char, 16> digest{};
  start_sodium();
  ::crypto_onetimeauth(digest.data(), bytes_of(hashed), hashed.size(),
                       bytes_of(std::string(32, 'D')));
  CHECK(hash_of("/dense") == fmt::format("{:02x}", fmt::join(digest, "")));
  CHECK(hash_of("/sparse") == hash_of("/dense"));
  CHECK(hash_of("/dense", 4097) != hash_of("/dense"));

  const methods::HashParams too_long{"/dense", key, 0, (64 << 20) + 1};
  CHECK(refusal_of(agent.call(methods::fs_hash, too_long)) == "invalid_params len");
  key.back() = 'x';
  CHECK(failure_of([&] { hash_of("/dense"); }).field() == "hash_key");
}

TEST_CASE_FIXTURE(CopyMethods, "an upload with an id goes on in a later call") {
  UploadStream earlier;
  SUBCASE("after its connection has ended") { abandon(resumable); }
  SUBCASE("before the agent knows that") {
    earlier = open(agent, resumable);
    loop.wait(earlier.write("data", "abc"));
    wait_until_held("3\n");
  }
  CHECK(root.names().empty());
  root.write("twin", "abcdef");
  resumable.hash = hash_of("/twin");
  UploadStream later = open(agent, resumable);
  CHECK(later.start().offset == 3);
  earlier.end();
  loop.failure(earlier.wait());

  loop.wait(later.write("data", "def"));
  later.end();
  CHECK(loop.wait(later.wait()).bytes_written == 6);
  CHECK(root.read("file") == "abcdef");
  CHECK(open(agent, resumable).start().offset == 6);  // As after a lost response.
}

TEST_CASE_FIXTURE(CopyMethods, "an upload that will not go on is dropped") {
  UploadStream lingering;
  abandon(resumable);
  SUBCASE("when it is cancelled") { open(agent, resumable).cancel(); }
  SUBCASE("when another is made to its path") { open(agent, {"/file"}).cancel(); }
  SUBCASE("when it is cancelled while an earlier call lingers") {
    lingering = open(agent, resumable);
    open(agent, resumable).cancel();
  }
  SUBCASE("when its size is another") {
    resumable.size = 9;
    CHECK(open(agent, resumable).start().offset == 0);
  }
  SUBCASE("when its hash is wrong") {
    resumable.hash = std::string(32, '0');
    UploadStream later = open(agent, resumable);
    later.end();
    CHECK(refusal_of(later.wait()) == "io hash");
  }
  wait_until_held("");
  CHECK(root.names().empty());
}

TEST_CASE_FIXTURE(CopyMethods,
                  "an upload is dropped if another to its path began before it broke") {
  const Agent other(loop.executor(), socket);
  UploadStream first = open(other, resumable);
  loop.wait(first.write("data", "abc"));
  wait_until_held("3\n");
  const UploadStream second = open(agent, {"/file"});
  other.close();
  wait_until_held("0\n");
}

TEST_CASE_FIXTURE(CopyMethods, "finished uploads do not push out an interrupted one") {
  abandon(resumable);
  for (int number = 0; number < 70; ++number) {
    UploadStream other = open(agent, {.path = fmt::format("/{}", number), .upload_id = "other"});
    other.end();
    loop.wait(other.wait());
  }
  CHECK(open(agent, resumable).start().offset == 3);
}

TEST_CASE_FIXTURE(CopyMethods,
                  "set-id bits go with a change of owner, and with nothing else" * needs_root()) {
  root.write("tool", "");
  output_of({"sh", "-c", "chown 61001 $0; chmod 4555 $0", root / "tool"});
  methods::SetParams change{.path = "/tool", .preserve = {{.xattrs = {{{"user.a", "1"}}}}}};
  loop.wait(agent.call(methods::fs_set, change));
  CHECK(stat("/tool").mode == 04555);
  change.preserve = {.uid = 0, .remove = methods::XattrSet::user};
  loop.wait(agent.call(methods::fs_set, change));
  CHECK(stat("/tool").mode == 0555);
}

TEST_CASE_FIXTURE(CopyMethods, "a sparse upload takes offsets only in order, and within its size") {
  for (const std::uint64_t offset : {4U, 100U}) {
    UploadStream stream = open(agent, {.path = "/file", .size = 100, .sparse = true});
    loop.wait(stream.write_at("data", "a", 4));
    loop.wait(stream.write_at("data", "b", offset));
    CHECK(refusal_of(stream.wait()) == (offset == 4 ? "invalid_params sparse" : "io"));
  }
  CHECK(root.names().empty());
}

TEST_CASE_FIXTURE(CopyMethods, "a hard link and a special file stay inside the root") {
  home.write("secret", "");
  root.write("file", "1");
  link("out", home.path());
  const auto make_link = [&](const Bytes& path, const Bytes& target) {
    const methods::LinkParams params{path, target};
    return agent.call(methods::fs_link, params);
  };
  CHECK(refusal_of(make_link("/x", "/out/secret")) == "not_found ENOENT");
  CHECK(refusal_of(make_link("/out/x", "/file")) == "not_found ENOENT");
  const methods::MknodParams fifo{"/out/x", {}};
  CHECK(refusal_of(agent.call(methods::fs_mknod, fifo)) == "not_found ENOENT");

  for (int time = 0; time < 2; ++time) loop.wait(make_link("/twin", "/file"));
  CHECK(root.names() == "file out twin");
}

TEST_CASE_FIXTURE(CopyMethods, "a directory's mode is not given to a file that took its name") {
  root.write("file", "");
  const methods::SetParams change{.path = "/file", .mode = 02755, .type = FileType::dir};
  CHECK(loop.failure(agent.call(methods::fs_set, change)).message() == Contains("was replaced"));
  CHECK(stat("/file").mode != 02755);
}

TEST_CASE_FIXTURE(CopyMethods, "a listing gives more directories up to one that it cannot list") {
  for (const char* path : {"a/1", "b/2", "c/3"}) root.write(path, "");
  methods::ListParams params{"/a", {}, {}, {}, methods::XattrSet::user, {{"/b", "/gone", "/c"}}};
  const methods::ListResult result = loop.wait(agent.call(methods::fs_list, params));
  CHECK(result.columns.value().name.at(0) == "1");
  REQUIRE(result.more_pages.value().size() == 1);
  CHECK(result.more_pages->front().columns.name.at(0) == "2");

  params.more_paths->resize(methods::max_listed_paths + 1, "/a");
  CHECK(refusal_of(agent.call(methods::fs_list, params)) == "invalid_params more_paths");
}

}  // namespace
}  // namespace bellhop::test
