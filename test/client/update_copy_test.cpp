#include "client/transfers.hpp"

#include <sys/xattr.h>

namespace bellhop::test {
namespace {

TransferOptions mirroring() { return TransferOptions().update().delete_extra(); }

TEST_CASE_FIXTURE(EitherWay, "an update goes by size and time, and a checksum by contents") {
  at_source(
      "mkdir t; cd t; for name in same later longer other; do echo 123 >$name; done; "
      "ln -s same link; touch -d @5 *");
  copy("t", "", TransferOptions().update());
  at_source("cd t; echo 4 >>longer; echo abc >other; touch -d @5 *; touch -d @5.000000001 later");
  CHECK(counts_in(copy("t", "", TransferOptions().update().dry_run())) ==
        "2 copied, 10 bytes, 3 unchanged, 0 deleted");
  CHECK(counts_in(copy("t", "", TransferOptions().update())) ==
        "2 copied, 10 bytes, 3 unchanged, 0 deleted");
  CHECK(to().read("t/other") == "123\n");

  at_source("touch t/same");
  CHECK(counts_in(copy("t", "", TransferOptions().checksum())) ==
        "2 copied, 4 bytes, 3 unchanged, 0 deleted");
  CHECK(describe_tree(to() / "t") == describe_tree(from() / "t"));
}

TEST_CASE_FIXTURE(EitherWay, "an update of metadata sends no contents, and spares other names") {
  at_source("mkdir t; echo 1 >t/a; echo 2 >t/shared");
  set_xattr(from() / "t/a", "user.old", "1");
  copy("t", "");
  ::removexattr((from() / "t/a").c_str(), "user.old");
  set_xattr(from() / "t/a", "user.new", "2");
  at_source(
      "chmod 644 $to/t/shared; ln $to/t/shared $to/outside; chmod 400 t/a; chmod 666 t/shared");
  CHECK(counts_in(copy("t", "", TransferOptions().update())) ==
        "2 copied, 2 bytes, 0 unchanged, 0 deleted");
  CHECK(xattrs_of(to() / "t/a") == "user.new=2 ");
  CHECK(output_of({"stat", "-c%a", to() / "t/a", to() / "t/shared", to() / "outside"}) ==
        "400\n666\n644\n");
}

TEST_CASE_FIXTURE(Transfers, "an update makes no planted file a setuid program" * needs_root()) {
  sh("mkdir t $guest/t; echo real >t/su; echo fake >$guest/t/su; chmod 4755 t/su; "
     "touch -r t/su $guest/t/su");
  push("t", "/", TransferOptions().update().archive());
  CHECK(root.read("t/su") == "real\n");
}

TEST_CASE_FIXTURE(EitherWay, "a deletion spares what is excluded, and follows no link") {
  at_source(
      "mkdir -p t $to/t/old/deep $to/t/cache $to/outside; mkfifo t/pipe; cd $to; "
      "touch outside/x t/a t/pipe t/old/b t/old/deep/c.o t/cache/d; ln -s ../outside t/link; "
      "chmod 555 t/old");
  const auto options = mirroring().exclude("*.o");
  const TransferReport dry = copy("t", "", TransferOptions(options).dry_run());
  CHECK(std::ranges::count(dry.changes, ChangeKind::remove, &PlannedChange::kind) == 5);
  CHECK(copy("t", "", options).deleted == 5);
  CHECK(paths_below(to().path()) == "outside outside/x t t/old t/old/deep t/old/deep/c.o t/pipe");
  CHECK(output_of({"stat", "-c%a", to() / "t/old"}) == "555\n");
}

TEST_CASE_FIXTURE(EitherWay, "only a deletion lets a directory and a file replace each other") {
  at_source(
      "mkdir -p t/a $to/t/b/c $to/outside; touch t/a/x t/b t/p $to/t/b/c/y; mkfifo $to/t/p; "
      "ln -s ../outside $to/t/a");
  const std::string before = describe_tree(to().path());
  failure_of_copy("t", "", TransferOptions().update());
  CHECK(failure_of_copy("t", "", mirroring().exclude("y")).message() ==
        Contains("/t/b is in the way of a file, but holds something excluded"));
  CHECK(describe_tree(to().path()) == before);

  CHECK(copy("t", "", mirroring()).deleted == (is_pull ? 4 : 5));
  CHECK(paths_below(to().path()) == "outside t t/a t/a/x t/b t/p");
}

TEST_CASE_FIXTURE(Transfers, "nothing is deleted if the source cannot be read whole") {
  sh("mkdir -p t/d $guest/t/d; touch t/extra t/d/extra $guest/t/secret; chmod -R a+rX $guest");
  TransferOptions options = mirroring();
  if (::geteuid() == 0) options.user("61001");
  SUBCASE("a directory") { sh("chmod 0 $guest/t/d"); }
  SUBCASE("a file") { sh("chmod 0 $guest/t/secret"); }
  CHECK(pull("/t", "", TransferOptions(options).dry_run()).deleted == 0);
  const TransferReport report = pull("/t", "", options);
  CHECK_FALSE(report.complete());
  CHECK(report.deleted == 0);

  sh("chmod u+rwx t/d; mkdir $guest/t/extra");
  CHECK(loop.failure(agent.pull("/t", host.path(), options)).message() ==
        Contains("/t/extra is in the way, but nothing is deleted"));
  sh("test -f t/extra; test -f t/d/extra");
}

TEST_CASE_FIXTURE(Transfers, "a deletion goes on past what it may not remove" * needs_root()) {
  sh("mkdir t; cd $guest; chmod 755 .; mkdir -p t/closed t/old/roots; touch t/z t/old/roots/x "
     "t/old/y; "
     "chown 61001 t t/old t/closed; chmod 0 t/closed");
  const TransferReport report = push("t", "/", mirroring().user("61001"));
  CHECK(reasons_in(report) == "x not_removed; ");
  CHECK_FALSE(report.complete());
  CHECK(paths_below(root / "t") == "old old/roots old/roots/x");
}

TEST_CASE_FIXTURE(Transfers,
                  "a push writes in place no file that has another name" * needs_root()) {
  sh("mkdir t; echo new >t/b; cd $guest; chmod 755 .; mkdir t; echo old >t/a; ln t/a t/b; chown "
     "61001 t/a");
  CHECK(refusal_of(agent.push(host / "t", "/", TransferOptions().user("61001"))) ==
        "permission_denied EACCES");
  CHECK(root.read("t/a") == "old\n");
}

TEST_CASE_FIXTURE(Transfers, "no pull opens up the directory that it merges into") {
  sh("mkdir -m 700 private; mkdir -m 777 $guest/t; touch -d @7 $guest/t");
  for (const TransferOptions& options : {TransferOptions().update(), mirroring()}) {
    pull("/t/.", "private", options);
    CHECK(output_of({"stat", "-c%a %Y", host / "private"}) == "700 7\n");
  }
}

TEST_CASE_FIXTURE(EitherWay, "an update finds its way through many directories, and long ones") {
  at_source(
      "mkdir t; cd t; seq 100 | xargs mkdir; for at in *; do echo >$at/f; done; cd 50; "
      "seq 1100 | xargs touch; cd ../..; cp -a t $to; echo >>t/50/999; echo >>t/99/f; "
      "touch $to/t/50/9999");
  CHECK(counts_in(copy("t", "", mirroring())) == "2 copied, 3 bytes, 1198 unchanged, 1 deleted");
}

}  // namespace
}  // namespace bellhop::test
