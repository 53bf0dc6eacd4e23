#include "harness/files.hpp"

namespace bellhop::test {
namespace {

struct Trees : Files {
  Trees() {
    for (const char* path : {"t/a/b/x.c", "t/a/y.h", "t/a.c", "t/.git/z.c", "outside/file"})
      root.write(path, "");
    link("t/link", "../outside");
  }

  std::string listed(const ListTreeOptions& options) {
    std::string names;
    for (const DirEntry& entry : loop.wait(agent.list_tree("/t", options)).entries)
      names += entry.name.str() + " ";
    return names;
  }

  std::string found(const char* test, const std::string& value) const {
    return output_of(
        {"sh", "-c", "cd $0; find . -mindepth 1 ! $1 $2 | sort | xargs", root.path(), test, value});
  }
};

TEST_CASE_FIXTURE(Trees, "a tree is listed depth first, to a depth and by a glob") {
  CHECK(listed({}) == ".git .git/z.c a a/b a/b/x.c a/y.h a.c link ");
  CHECK(listed(ListTreeOptions().depth(2).skip_hidden()) == "a a/b a/y.h a.c link ");
  CHECK(listed(ListTreeOptions().glob("*.c").glob("/link")) == ".git/z.c a/b/x.c a.c link ");
  CHECK(refusal_of(agent.list_tree("/t", ListTreeOptions().max_bytes(500))) == "too_large");
  CHECK(refusal_of(agent.list_tree("/gone")) == "not_found ENOENT");
}

TEST_CASE_FIXTURE(Trees, "a listing goes on past a directory that it cannot read" * needs_root()) {
  output_of({"sh", "-c", "chmod -R a+rX $0; chmod 700 $0/t/a/b", root.path()});
  const TreeListing listing = loop.wait(agent.list_tree("/t", ListTreeOptions().user("61001")));
  CHECK(listing.entries.size() == 7);
  REQUIRE(listing.skipped.size() == 1);
  CHECK(listing.skipped.front().path == "/t/a/b");
}

TEST_CASE_FIXTURE(Trees, "a change to a tree follows no link") {
  loop.wait(agent.set_attributes("/t", Attributes().recursive().mode(0710).mtime_ns(5)));
  CHECK(found("-perm", "710") == "./outside ./outside/file ./t/link\n");
  CHECK(stat("/t/link", false).mtime_ns == 5);
  CHECK(stat("/outside").mtime_ns != 5);

  std::string deep = "deep";
  for (int level = 0; level < 128; ++level) deep += "/d";
  std::filesystem::create_directories(root / deep);
  CHECK(refusal_of(agent.set_attributes("/deep", Attributes().recursive().mode(0700))) ==
        "too_large");
}

TEST_CASE_FIXTURE(Trees, "an owner goes by name, as for chown" * needs_root()) {
  const auto owner_after = [&](const char* owner) {
    loop.wait(agent.set_attributes("/t/a.c", Attributes().owner(owner)));
    return output_of({"stat", "-c%U:%G", root / "t/a.c"});
  };
  CHECK(owner_after("daemon") == "daemon:root\n");
  CHECK(owner_after(":bin") == "daemon:bin\n");
  CHECK(owner_after("root:") == "root:root\n");
  CHECK(owner_after("bin:daemon") == "bin:daemon\n");
  for (const char* unknown : {"no-such", "root:no-such"}) {
    CHECK(refusal_of(agent.set_attributes("/t", Attributes().owner(unknown))) == "not_found owner");
  }
  CHECK(refusal_of(agent.set_attributes("/t", Attributes().owner(":"))) == "invalid_params owner");
  CHECK(refusal_of(agent.set_attributes("/t", Attributes().owner("0").uid(0))) ==
        "invalid_params owner");

  output_of({"chmod", "755", root.path()});
  loop.wait(agent.set_attributes("/t", Attributes().recursive().owner("61001")));
  CHECK(found("-uid", "61001") == "./outside ./outside/file\n");
  // A user can close its own tree, and open it again.
  for (const unsigned mode : {0U, 0700U}) {
    loop.wait(agent.set_attributes("/t", Attributes().recursive().mode(mode).user("61001")));
    CHECK(stat("/t/a/b/x.c").mode == mode);
  }

  output_of({"chown", "0", root / "t/a.c", root / "t/a/y.h"});
  const auto refused = Attributes().recursive().mode(0755).user("61001");
  CHECK(loop.failure(agent.set_attributes("/t", refused)).message() ==
        Contains("not permitted, and 1 more could not be changed"));
  CHECK(output_of({"find", root / "t", "-uid", "61001", "-perm", "700"}).empty());
}

}  // namespace
}  // namespace bellhop::test
