#include "client/transfers.hpp"
#include "harness/flaky_proxy.hpp"
#include "harness/random_tree.hpp"
#include "os/posix.hpp"

namespace bellhop::test {
namespace {

/// What rsync would do to make `copy` like `original`.
std::string differences(const std::string& original, const std::string& copy) {
  return printable(output_of({"rsync", "-naHAXc", "--delete", "--itemize-changes",
                              "--modify-window=-1", original + "/", copy + "/"}));
}

std::uint64_t kib_used_by(const std::string& top) {
  return std::stoull(output_of({"du", "-sk", top}));
}

TEST_CASE_FIXTURE(EitherWay,
                  "rsync finds no difference after random changes and resets" * needs("rsync")) {
  const std::string_view more = environment_variable("BELLHOP_TREE_SEEDS");
  const unsigned seeds = more.empty() ? 4 : static_cast<unsigned>(std::stoul(std::string(more)));
  int resets = 0;
  for (unsigned seed = 1; seed <= seeds; ++seed) {
    CAPTURE(seed);
    // With large files the cuts fall inside those, and with small ones among all the other steps.
    const bool has_large_files = seed % 2 == 0;
    const bool is_archive = seed % 4 >= 2 && ::geteuid() == 0;
    const std::string name = std::to_string(seed);
    RandomTree tree(from() / name, seed, {has_large_files ? 600'000U : 600U, is_archive});
    const FlakyProxy proxy(loop, socket, 500, has_large_files ? 2'500'000 : 60'000, seed);
    const Agent through(loop.executor(), proxy.path());
    loop.wait(through.connect());

    for (int round = 0; round < 3; ++round) {
      CAPTURE(round);
      tree.change(round == 0 ? 80 : 30);
      TransferOptions options;
      if (is_archive) options.archive();
      if (round > 0) options.update().delete_extra();
      if (round == 2) options.checksum();
      CHECK(loop.wait(start_copy(through, name, "", options)).faithful());

      // Both ways, since rsync does not mind a hard link that only the copy has.
      CHECK(differences(from() / name, to() / name) == "");
      CHECK(differences(to() / name, from() / name) == "");
      CHECK(kib_used_by(to() / name) <= kib_used_by(from() / name) + 64);
      CHECK(copy(name, "", options.update().dry_run()).changes.empty());
    }
    resets += proxy.connections() - 1;
  }
  CHECK(resets >= 4);
}

}  // namespace
}  // namespace bellhop::test
