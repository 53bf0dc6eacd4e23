#include "client/transfers.hpp"

namespace bellhop::test {
namespace {

/// Each of its files claims 4,096 bytes.
constexpr const char* in_sysfs = "/sys/module/printk/parameters";

struct SmallFiles : EitherWay {
  SmallFiles() {
    for (unsigned number = 0; number < 300; ++number) {
      from().write(fmt::format("tree/{}/{:03}", number % 3, number),
                   noise(std::size_t{13} * number, number + 1));
    }
  }

  std::uint64_t calls_so_far() { return loop.wait(agent.status()).counters.calls_total; }
};

TEST_CASE_FIXTURE(SmallFiles, "small files share their calls") {
  const std::uint64_t before = calls_so_far();
  const TransferReport report = copy("tree", "copy");
  CHECK(calls_so_far() - before < 30);
  CHECK(counts_in(report) == "300 copied, 583050 bytes, 0 unchanged, 0 deleted");
  CHECK(describe_tree(to() / "copy") == describe_tree(from() / "tree"));
}

TEST_CASE_FIXTURE(Transfers, "a batch counts the bytes that a file has, not those it claims" *
                                 doctest::skip(::access(in_sysfs, R_OK) != 0)) {
  const TransferReport report = loop.wait(agent.push(in_sysfs, "/copy"));
  CHECK(report.files > 1);
  CHECK(std::to_string(report.bytes) + "\n" ==
        output_of({"sh", "-c", "cat $0/* | wc -c", root / "copy"}));
}

TEST_CASE_FIXTURE(Transfers, "a file that cannot be read costs no other file of its batch") {
  sh("cd $guest; chmod 755 .; mkdir t; for name in a b c d e; do echo $name >t/$name; done");
  std::string secret;
  SUBCASE("the first") { secret = "a"; }
  SUBCASE("a later one") { secret = "c"; }
  sh("chmod 0 $guest/t/" + secret);
  TransferOptions options;
  if (::geteuid() == 0) options.user("61001");
  const TransferReport report = pull("/t", "t", options);
  CHECK(reasons_in(report) == secret + " unreadable; ");
  CHECK(counts_in(report) == "4 copied, 8 bytes, 0 unchanged, 0 deleted");
  CHECK(host.read("t/b") + host.read("t/d") + host.read("t/e") == "b\nd\ne\n");
}

TEST_CASE_FIXTURE(Transfers,
                  "a file that cannot be written fails a push by its own name" * needs_root()) {
  sh("mkdir t; for name in a b c; do echo $name >t/$name; done; "
     "cd $guest; chmod 755 .; mkdir -m 1777 t; echo old >t/b");
  const Error error = loop.failure(agent.push(host / "t", "/", TransferOptions().user("61001")));
  CHECK(error.errc() == Errc::permission_denied);
  CHECK(error.message() == Contains("/t/b"));
  CHECK(root.read("t/a") + root.read("t/b") == "a\nold\n");
}

}  // namespace
}  // namespace bellhop::test
