#include "client/transfers.hpp"
#include "os/file.hpp"
#include "support/words.hpp"

#include <fcntl.h>

namespace bellhop::test {
namespace {

struct stat status_at(const std::string& path) {
  return stat_at(AT_FDCWD, path.c_str(), path).value();
}

std::string messages_in(const TransferReport& report) {
  std::string text;
  for (const NotKept& one : report.not_kept) {
    text += fmt::format("{}: {}\n", std::filesystem::path(one.path.str()).filename().native(),
                        one.message.str());
  }
  return text;
}

TEST_CASE_FIXTURE(EitherWay, "a copy has the holes of its original, however large") {
  from().write("data", noise(5000));
  at_source(
      "mkdir t; cd t; truncate -s 40G disk; truncate -s 60K small empty; echo end >>small; "
      "dd if=../data of=disk bs=1M seek=9000 conv=notrunc status=none");
  CHECK(copy("t", "t").bytes == (40ULL << 30U) + (120 << 10) + 4);
  for (const char* name : {"t/disk", "t/small", "t/empty"}) {
    CHECK(status_at(to() / name).st_size == status_at(from() / name).st_size);
    CHECK(status_at(to() / name).st_blocks <= 16);
  }
  at_source("cmp t/small $to/t/small; cmp -n 5000 -i 0:9000M data $to/t/disk");
  CHECK(copy("t", "", TransferOptions().checksum()).unchanged == 3);
}

TEST_CASE_FIXTURE(EitherWay, "a SHA-256 covers a file's holes") {
  at_source("truncate -s 200K disk; echo mid >>disk; truncate -s 300K disk");
  const std::string sum = output_of({"sha256sum", from() / "disk"}).substr(0, 64);
  copy("disk", "disk", TransferOptions().sha256(sum));
  CHECK(status_at(to() / "disk").st_blocks <= 8);
}

TEST_CASE_FIXTURE(EitherWay, "the names of one file stay so, and its contents are sent once") {
  at_source(
      "mkdir -p t/sub; echo 12345 >t/a; ln t/a t/sub/b; ln t/a outside; ln -s a t/link; "
      "ln -P t/link t/twin; cp t/a t/c");
  CHECK(counts_in(copy("t", "t")) == "5 copied, 12 bytes, 0 unchanged, 0 deleted");
  CHECK(is_same_file(status_at(to() / "t/a"), status_at(to() / "t/sub/b")));
  CHECK(is_same_file(status_at(to() / "t/link"), status_at(to() / "t/twin")));
  CHECK(status_at(to() / "t/c").st_nlink == 1);

  at_source("ln t/a t/0; rm t/sub/b; cp -p t/a t/sub/b");
  CHECK(counts_in(copy("t", "", TransferOptions().update())) ==
        "2 copied, 6 bytes, 4 unchanged, 0 deleted");
  CHECK(is_same_file(status_at(to() / "t/0"), status_at(to() / "t/a")));
  CHECK(status_at(to() / "t/sub/b").st_nlink == 1);
}

TEST_CASE_FIXTURE(EitherWay, "a copy has the user attributes of its original") {
  from().write("t/small", "x");
  from().write("t/large", noise(100'000));
  for (const char* name : {"t", "t/small", "t/large"})
    set_xattr(from() / name, "user.\xff", "a\0b"s);
  at_source("chmod -R a-w t");
  CHECK(copy("t", "t").faithful());
  copy("t/small", "single");
  for (const char* name : {"t", "t/small", "t/large", "single"}) {
    CHECK(xattrs_of(to() / name) == "user.\xff=a\\x00b ");
  }
}

TEST_CASE_FIXTURE(EitherWay, "only an archive keeps what grants rights" * needs_root()) {
  at_source(
      "mkdir t; cd t; touch tool; mkfifo pipe; mknod null c 1 3; ln -s tool link; "
      "chown -h 61001:61002 . *; chmod 6750 tool");
  set_xattr(from() / "t/tool", "security.capability", sample_capabilities());
  set_xattr(from() / "t/tool", "trusted.mark", "1");
  set_xattr(from() / "t/pipe", "system.posix_acl_access", sample_acl());
  set_xattr(from() / "t", "system.posix_acl_default", sample_acl());
  const auto owners_in = [](const std::string& top) {
    return output_of({"sh", "-c", "cd $0; stat -c '%n %u:%g %t,%T' . *", top});
  };

  const TransferReport plain = copy("t", "plain");
  CHECK(reasons_in(plain) == "null special; pipe special; ");
  CHECK(messages_in(plain) ==
        "t: only archive mode (-a) keeps its access list\n"
        "tool: only archive mode (-a) keeps its set-id bits; only archive mode (-a) keeps its "
        "capabilities; only archive mode (-a) keeps its trusted.* attributes\n");
  CHECK(owners_in(to() / "plain") == ". 0:0 0,0\nlink 0:0 0,0\ntool 0:0 0,0\n");
  CHECK(xattrs_of(to() / "plain") + xattrs_of(to() / "plain/tool") == "");

  const TransferReport archive = copy("t", "t", TransferOptions().archive());
  CHECK(archive.faithful());
  CHECK(archive.special_files == 2);
  CHECK(describe_tree(to() / "t") == describe_tree(from() / "t"));
  CHECK(owners_in(to() / "t") == owners_in(from() / "t"));
  for (const char* name : {"t", "t/tool", "t/pipe"})
    CHECK(xattrs_of(to() / name) == xattrs_of(from() / name));
}

TEST_CASE_FIXTURE(EitherWay,
                  "a group gains nothing from the mask of an access list that is dropped") {
  from().write("t/small", "");
  from().write("t/large", noise(100'000));
  for (const char* name : {"t/small", "t/large"})
    set_xattr(from() / name, "system.posix_acl_access", sample_acl());
  copy("t", "");
  CHECK(output_of({"stat", "-c%a", from() / "t/small", to() / "t/small", to() / "t/large"}) ==
        "660\n640\n640\n");
  CHECK(copy("t", "", TransferOptions().update()).unchanged == 2);
}

TEST_CASE_FIXTURE(EitherWay, "a time that cannot be kept is reported") {
  at_source("touch -d 2400-01-01 late");
  CHECK(messages_in(copy("late", "")) == "late: only a time from 1678 to 2262 can be kept\n");
}

TEST_CASE_FIXTURE(EitherWay, "a name does not get the contents of a file that replaces its twin") {
  at_source("mkdir t; echo old >t/a; ln t/a t/b");
  // The connection runs on this loop, so the copy stands still between its listing and its files.
  const auto replace = [&](const TracedMessage& message) {
    const bool is_planned =
        contains(message.text, is_pull ? R"("method":"fs.download")" : R"("method":"fs.mkdir")");
    if (is_planned && from().read("t/a") == "old\n")
      at_source("echo new >new; touch -d @5 new; mv new t/a");
  };
  const Agent traced(loop.executor(), socket, ConnectOptions().trace(replace));
  CHECK(messages_in(loop.wait(start_copy(traced, "t", "", {}))) ==
        Contains("/t/a, which changed meanwhile"));
  CHECK(to().read("t/a") + to().read("t/b") == "new\nold\n");
}

TEST_CASE_FIXTURE(Transfers, "what a user may not make or set is reported" * needs_root()) {
  sh("chmod 777 $guest; mkdir t; touch t/tool; mknod t/null c 1 3; chown -R 61001:61001 t");
  set_xattr(host / "t/tool", "security.capability", sample_capabilities());
  const TransferReport report = push("t", "/", TransferOptions().archive().user("61001"));
  CHECK(reasons_in(report) == "null special; ");
  CHECK(messages_in(report) ==
        "tool: set the attribute security.capability: operation not permitted\n");
  CHECK(report.complete());
  CHECK_FALSE(report.faithful());
}

TEST_CASE_FIXTURE(Transfers, "several sources share a directory, and their hard links") {
  sh("mkdir a b $guest/d; echo 1 >a/x; ln a/x b/x; touch $guest/file");
  const auto push_all = [&](const Words& names, const char* to, const TransferOptions& options) {
    Words paths;
    for (const std::string& name : names) paths.push_back(host / name);
    return agent.push(paths, to, options);
  };
  CHECK(refusal_of(push_all({"a", "b"}, "/file", {})) == "io ENOTDIR");
  CHECK(refusal_of(push_all({"a", "b"}, "/none", {})) == "not_found ENOENT parents");
  CHECK(refusal_of(push_all({"a", "gone"}, "/d", {})) == "not_found ENOENT");
  CHECK(refusal_of(push_all({"a/x", "b/."}, "/d", {})) == "already_exists");
  CHECK(refusal_of(push_all({"a", "b/."}, "/d", TransferOptions().delete_extra())) ==
        "invalid_params");
  CHECK(refusal_of(push_all({}, "/d", {})) == "invalid_params");
  CHECK(paths_below(root.path()) == "d file");

  CHECK(loop.wait(push_all({"a", "b"}, "/new/d", TransferOptions().parents())).destination ==
        "/new/d");
  CHECK(is_same_file(status_at(root / "new/d/a/x"), status_at(root / "new/d/b/x")));
}

TEST_CASE_FIXTURE(EitherWay, "parents makes a directory of a destination that ends in a slash") {
  from().write("t/file", "");
  const auto options = TransferOptions().parents();
  copy("t", "a/b", options);
  copy("t", "c/d/", options);
  copy("t/file", "e/", options);
  copy("t", "never/b", TransferOptions(options).dry_run());
  CHECK(failure_of_copy("t", "never/b", TransferOptions().dry_run()).name() == "not_found");
  CHECK(failure_of_copy("t", "e/file/x/y", TransferOptions(options).dry_run()).errno_name() ==
        "ENOTDIR");
  CHECK(paths_below(to().path()) == "a a/b a/b/file c c/d c/d/t c/d/t/file e e/file");
}

}  // namespace
}  // namespace bellhop::test
