#include "agent/shared_root.hpp"
#include "methods/fs.hpp"

#include <boost/json/serialize.hpp>

namespace bellhop::test {
namespace {

/// `more_paths` of `fs.read` and `more_files` of `fs.write`, as they are on the wire.
struct BatchCalls : Shared {
  /// The body, and then the sizes of the further files.
  std::string read_batch(const methods::ReadParams& params) {
    const Reply reply = loop.wait(agent.call<Reply>(methods::fs_read, params));
    return reply.body + json::serialize(reply.result.at("more_sizes"));
  }

  asio::awaitable<methods::WriteResult> write_batch(std::string body) const {
    return agent.call(methods::fs_write, writing, CallOptions().body(std::move(body)));
  }

  methods::WriteParams writing = methods::as_write({.path = "/a"});
};

TEST_CASE_FIXTURE(BatchCalls,
                  "a read gives more files up to one that it cannot give whole" * needs_root()) {
  root.write("a", "1");
  root.write("b", "22");
  root.write("empty", "");
  methods::ReadParams params{"/a", 0, 5, true, {}, {{"/b", "/empty", "/b"}}};
  CHECK(read_batch(params) == "12222[2,0,2]");
  params.len = 4;
  CHECK(read_batch(params) == "122[2,0]");
  params.len = 0;
  CHECK(read_batch(params) == "[]");

  params.len = 100;
  plant("home/trap", "/etc/passwd");
  for (const char* obstacle : {"/gone", "/etc", "/home/trap"}) {
    params.more_paths = {{"/b", obstacle, "/b"}};
    CHECK(read_batch(params) == "122[2]");
  }

  params.more_paths->resize(methods::max_more_files + 1, "/a");
  CHECK(refusal_of(agent.call(methods::fs_read, params)) == "invalid_params more_paths");
}

TEST_CASE_FIXTURE(BatchCalls,
                  "a write makes more files up to one that it cannot make" * needs_root()) {
  writing.path = "/home/a";
  writing.user = as_workload;
  writing.more_files = {
      {{"/home/b", 2, 0600, 5}, {"/home/empty", 0}, {"/etc/passwd", 3}, {"/home/c", 4}}};
  const methods::WriteResult result = loop.wait(write_batch("1223334444"));
  CHECK(result.bytes_written == 1);
  CHECK(result.more_results.value().size() == 2);
  CHECK(paths_below(root / "home") == "a b empty own own/file");
  CHECK(root.read("home/a") + root.read("home/b") + root.read("etc/passwd") == "122root's");
  const FileEntry second = stat("/home/b");
  CHECK((second.mode == 0600 && second.mtime_ns == 5 && second.uid == workload));
  CHECK(stat("/home/empty").mode == 0644);
}

TEST_CASE_FIXTURE(BatchCalls, "a write whose files do not add up makes none" * needs_root()) {
  writing.more_files = {{{"/b", 2}, {"/c", 0}}};
  SUBCASE("too few bytes") { writing.more_files->back().size = 2; }
  SUBCASE("sizes that overflow") { writing.more_files->back().size = UINT64_MAX; }
  SUBCASE("too many files") { writing.more_files->resize(methods::max_more_files + 1, {"/c", 0}); }
  SUBCASE("append") { writing.append = true; }
  CHECK(refusal_of(write_batch("122")) == "invalid_params more_files");
  CHECK(root.names() == "etc home");
}

}  // namespace
}  // namespace bellhop::test
