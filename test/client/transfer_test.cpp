#include "client/transfers.hpp"
#include "harness/scripted.hpp"

#include <bellhop/server.hpp>

#include <boost/asio/detached.hpp>
#include <fmt/format.h>

#include <sys/resource.h>
#include <sys/stat.h>

namespace bellhop::test {
namespace {

TEST_CASE_FIXTURE(Transfers, "a tree makes a round trip unchanged, and again over itself") {
  plant_tree();
  std::filesystem::create_directory(host / "back");
  for (int round = 0; round < 2; ++round) {
    const TransferReport there = push("tree", "/");
    CHECK(there.destination == "/tree");
    CHECK(fmt::format("{} {} {} {}", there.files, there.directories, there.links, there.bytes) ==
          "7 6 2 1245197");
    CHECK(there.faithful());
    CHECK(describe_tree(root / "tree") == describe_tree(host / "tree"));
    CHECK(pull("/tree", "back").bytes == there.bytes);
    CHECK(describe_tree(host / "back/tree") == describe_tree(host / "tree"));
  }
}

TEST_CASE_FIXTURE(Transfers, "a user pushes a tree twice, and owns it" * needs_root()) {
  plant_tree();
  sh("chmod 777 $guest");
  for (int round = 0; round < 2; ++round) push("tree", "/", TransferOptions().user("61001"));
  CHECK(describe_tree(root / "tree") == describe_tree(host / "tree"));
  CHECK(output_of({"find", root / "tree", "!", "-uid", "61001"}).empty());
}

TEST_CASE_FIXTURE(Transfers, "a copy is placed as cp -r would place it") {
  sh("mkdir -p src/sub there $guest/there; echo 1 >src/sub/file; ln -s src link; chmod 750 src; "
     "cp -a src link $guest");
  for (const auto& [from, to, placed] : {std::array{"src", "new", "new"},
                                         {"src/", "other/", "other/"},
                                         {"src", "there", "there/src"},
                                         {"src/.", "there", "there"},
                                         {"src/sub/file", "there/", "there/file"},
                                         {"src/sub/file", "copy", "copy"},
                                         {"link", "there", "there/link"}}) {
    CAPTURE(from);
    CHECK(push(from, "/"s + to).destination == "/"s + placed);
    CHECK(pull("/"s + from, to).destination == host / placed);
  }
  CHECK(paths_below(root / "there") ==
        "file link link/sub link/sub/file src src/sub src/sub/file sub sub/file");
  CHECK(paths_below(host.path()) == paths_below(root.path()));
  CHECK(stat("/there").mode == stat("/src/sub").mode);

  CHECK(refusal_of(agent.push(host / "src", "/copy")) == "io ENOTDIR");
  CHECK(refusal_of(agent.pull("/src", host / "copy")) == "io ENOTDIR");
  CHECK(refusal_of(agent.push(host / "copy", "/none/")) == "io ENOTDIR parents");
  CHECK(refusal_of(agent.pull("/src", host / "no/parent")) == "not_found ENOENT parents");
  CHECK(refusal_of(agent.push(host / "gone", "/")) == "not_found ENOENT");
  CHECK(refusal_of(agent.pull("/gone", host.path())) == "not_found ENOENT");
  CHECK(refusal_of(agent.pull("/src", "")) == "invalid_params");
}

TEST_CASE_FIXTURE(Transfers, "a file replaces a link in the tree, and does not go through it") {
  sh("for at in . $guest; do mkdir $at/src $at/old; echo kept >$at/victim; echo new >$at/src/a; "
     "ln -s new $at/src/b; ln -s ../victim $at/old/a; ln -s old $at/old/b; done");
  push("src/.", "/old");
  pull("/src/.", "old");
  for (const Folder* side : {&host, &root}) {
    CHECK(side->read("victim") + side->read("old/a") == "kept\nnew\n");
    CHECK(std::filesystem::read_symlink(*side / "old/b") == "new");
  }
}

TEST_CASE_FIXTURE(Transfers, "whatever is left out is reported") {
  sh("mkdir -p t/.git t/build t/src/build t/src/tmp; cd t; mkfifo pipe; "
     "touch .git/x a.o src/b.o src/c.c src/build/x src/tmp/x tmp; cp -a . $guest/t");
  const auto options =
      TransferOptions().exclude("*.o").exclude("/build").exclude("tmp/").exclude("**/.git");
  const std::string reasons =
      ".git excluded; a.o excluded; build excluded; pipe special; b.o excluded; tmp excluded; ";
  for (const TransferReport& report : {push("t", "/copy", options), pull("/t", "copy", options)}) {
    CHECK(reasons_in(report) == reasons);
    CHECK(report.complete());
  }
  CHECK(paths_below(root / "copy") == "src src/build src/build/x src/c.c tmp");
  CHECK(paths_below(host / "copy") == paths_below(root / "copy"));
  CHECK(refusal_of(agent.push(host / "t/pipe", "/")) == "unsupported");
}

TEST_CASE_FIXTURE(Transfers, "a pull goes on past what it cannot read, and drops set-id bits") {
  sh("cd $guest; chmod 755 .; mkdir -p t/closed; touch t/closed/x t/secret t/tool; "
     "chmod 0 t/closed t/secret; chmod 6755 t/tool t");
  TransferOptions options;
  if (::geteuid() == 0) options.user("61001");
  const TransferReport report = pull("/t", "t", options);
  CHECK(reasons_in(report) == "closed unreadable; secret unreadable; ");
  CHECK(report.skipped[1].message == Bytes("open /t/secret: permission denied"));
  CHECK_FALSE(report.complete());
  CHECK(output_of({"stat", "-c%a", host / "t", host / "t/tool"}) == "755\n755\n");
  CHECK(refusal_of(agent.pull("/t/secret", host / "x", options)) == "permission_denied EACCES");
}

TEST_CASE_FIXTURE(Transfers, "progress rises to the totals, on the caller's thread") {
  plant_tree();
  std::vector<TransferProgress> seen;
  const auto note = [&, caller = ::gettid()](const TransferProgress& progress) {
    CHECK(::gettid() == caller);
    seen.push_back(progress);
  };
  const TransferReport report = push("tree", "/", TransferOptions().progress(note));
  CHECK(std::ranges::is_sorted(seen, {}, &TransferProgress::bytes));
  CHECK_FALSE(seen.back().counting);
  CHECK(seen.back().bytes == report.bytes);
  CHECK(seen.back().total_bytes == report.bytes);
  CHECK(seen.back().entries == 15);
  CHECK(seen.back().total_entries == 15);
}

TEST_CASE("a transfer slows down for an agent that has little room") {
  Transfers small({"--max-calls", "2", "--memory-budget-mib", "1"});
  small.plant_tree();
  small.push("tree", "/");
  small.pull("/tree", "back");
  CHECK(describe_tree(small.host / "back") == describe_tree(small.host / "tree"));
}

void check_failed_pulls() {
  Transfers at;
  at.root.write("file", noise(3 << 20));
  at.host.write("file", "old");
  const auto hashed = TransferOptions().sha256(std::string(64, '0'));
  CHECK(at.refusal_of(at.agent.pull("/file", at.host.path(), hashed)) == "io");
  CHECK(at.refusal_of(at.agent.push(at.host / "file", "/", hashed)) == "io");
  CHECK(at.stat("/file").size == 3 << 20);
  CHECK(at.host.read("file") == "old");
  CHECK(at.host.names() == "file");
}

TEST_CASE("a pull that fails leaves the old file, and nothing else") {
  check_failed_pulls();
  without_nameless_files(check_failed_pulls);
}

TEST_CASE_FIXTURE(Transfers, "a pull replaces neither a link nor a special file that it is given") {
  sh("echo new >$guest/file; echo kept >victim; ln -s victim link; mkfifo pipe");
  CHECK(refusal_of(agent.pull("/file", host / "link")) == "permission_denied");
  CHECK(refusal_of(agent.pull("/file", host / "pipe")) == "unsupported");
  CHECK(host.read("link") == "kept\n");
  sh("ln -s . here");
  CHECK(pull("/file", "here/").destination == host / "here/file");
}

TEST_CASE_FIXTURE(Transfers, "a transfer ends with the context of its caller") {
  plant_tree();
  ScriptedServer silent(loop);
  std::optional<Loop> own(std::in_place);
  const Agent stuck(loop.executor(), silent.path());
  asio::co_spawn(own->executor(), stuck.pull("/tree", host / "never"), asio::detached);
  own->settle();
  ScriptedPeer guest = silent.accept();
  guest.greet({"hello"});
  CHECK(guest.receive().at("method") == "hello");
  own.reset();
  CHECK(guest.receive().at("type") == "cancel");
}

TEST_CASE("a transfer with an older agent says so") {
  const Folder home;
  Loop loop;
  Server old(loop.executor(), Registry());
  old.listen(Listener(home / "old.sock"));
  const Agent agent(loop.executor(), home / "old.sock");
  CHECK(loop.failure(agent.pull("/a", home / "a")).message() ==
        "a push or a pull needs a newer agent than this one; update it");
  loop.wait(old.stop(0ms));
}

TEST_CASE_FIXTURE(Transfers, "a push that fails leaves a link or a read-only file as it was") {
  sh("cd $guest; mkdir t; ln -s old t/link; echo old >t/sealed; chmod 444 t/sealed");
  const std::string before = describe_tree(root / "t");
  const rlimit small{4096, 4096};
  REQUIRE(::prlimit(program.pid(), RLIMIT_FSIZE, &small, nullptr) == 0);
  for (const char* name : {"link", "sealed"}) {
    host.write(name, noise(1 << 20));
    CHECK(refusal_of(agent.push(host / name, "/t")) == "io EFBIG");
  }
  CHECK(describe_tree(root / "t") == before);
}

TEST_CASE_FIXTURE(Transfers, "a directory that was there keeps what it allows to others") {
  sh("for at in . $guest; do mkdir -p $at/src/tmp $at/src/own $at/old/tmp $at/old/own; "
     "chmod 1777 $at/src/own $at/old/tmp; chmod 700 $at/src/tmp $at/old/own; done");
  push("src/.", "/old");
  pull("/src/.", "old");
  for (const Folder* side : {&host, &root}) {
    CHECK(output_of({"stat", "-c%a", *side / "old/tmp", *side / "old/own"}) == "1777\n700\n");
  }
}

TEST_CASE_FIXTURE(Transfers, "a push keeps only the set-id bits that were root's" * needs_root()) {
  sh("mkdir t; touch t/roots t/users; chown 61001:61001 t/users; chmod 6755 t/*");
  push("t", "/");
  CHECK(stat("/t/roots").mode == 06755);
  CHECK(stat("/t/users").mode == 0755);
}

TEST_CASE_FIXTURE(Transfers, "a pattern may span directories, or start with the source's name") {
  sh("mkdir -p t/a/b/c t/d; touch t/z.o t/a/z.o t/a/b/c/z.o t/d/z.o t/a/b/d");
  push("t", "/", TransferOptions().exclude("a/**/*.o").exclude("t/d").exclude("").exclude("t"));
  CHECK(paths_below(root / "t") == "a a/b a/b/c a/b/d z.o");
}

}  // namespace
}  // namespace bellhop::test
