#include "harness/scans.hpp"
#include "os/file.hpp"
#include "os/posix.hpp"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/prctl.h>

#include <future>

namespace bellhop::test {
namespace {

struct DeepTree : Scans {
  DeepTree() = default;
  DeepTree(const DeepTree&) = delete;
  DeepTree& operator=(const DeepTree&) = delete;
  ~DeepTree() { output_of({"rm", "-rf", image / "deep"}); }

  /// Makes /deep/`name`/`name`/..., and at every `step`th level a setuid file on each side of it.
  void dig(const std::string& name, int depth, int step) const {
    make_directory("/deep");
    Fd at(::open((image / "deep").c_str(), O_PATH | O_CLOEXEC));
    for (int level = 1; level <= depth; ++level) {
      const auto mark = [&](const char* file) {
        if (level % step != 0) return;
        const Fd made(::openat(at.get(), file, O_CREAT | O_WRONLY | O_CLOEXEC, 0600));
        checked(::fchmod(made.get(), 04600), "mark");
      };
      mark("before");
      checked(::mkdirat(at.get(), name.c_str(), 0755), "dig");
      mark("after");
      at = open_resolving(at.get(), name, O_PATH);
    }
  }
};

TEST_CASE_FIXTURE(DeepTree, "the walk goes down far past PATH_MAX, and finds its way back") {
  dig("level", 3000, 10);
  const Scanned report = scan();
  CHECK(report.summary.findings.high == 600);
  CHECK(report.summary.partial == false);
  CHECK(report.findings.back().subject.size() ==
        "/deep"s.size() + 2999 * "/level"s.size() + "/before"s.size());
}

TEST_CASE_FIXTURE(DeepTree, "past its limit, the walk says so and goes on") {
  dig(std::string(255, 'n'), 600, 500);
  const Scanned report = scan();
  CHECK(report.summary.findings.high == 2);
  CHECK(report.state("files").starts_with("partial: did not go as deep as /deep/nnn"));
}

TEST_CASE_FIXTURE(Scans, "the walk follows no link, and waits for no FIFO or huge file") {
  const Folder outside;
  outside.write("id_ed25519", sample_key());
  link("/out", outside.path());
  link("/id_link", outside / "id_ed25519");
  link("/srv/loop", ".");
  link("/srv/up", "..");
  for (const char* name : {"id_rsa", ".env", ".netrc"})
    REQUIRE(::mkfifo((image / name).c_str(), 0700) == 0);
  plant("/huge.pem", "");
  std::filesystem::resize_file(image / "huge.pem", 1ULL << 40U);
  const Scanned report = scan();
  CHECK(report.findings.empty());
  CHECK(report.summary.passed());
}

TEST_CASE_FIXTURE(Scans, "a name of any bytes comes back as it is, on one line") {
  const std::string path = "/tmp/a\xff\n\"\x1b";
  plant(path, "", 04755);
  CHECK(found("files.setuid") == "high " + path);
}

TEST_CASE_FIXTURE(Scans, "a scan leaves even the times of access alone") {
  plant("/root/id_rsa", sample_key());
  const auto long_ago = std::to_array<timespec>({{1, 0}, {1, 0}});
  const Words read = {image / "root", image / "root/id_rsa", image / "etc/passwd"};
  for (const std::string& path : read)
    REQUIRE(::utimensat(AT_FDCWD, path.c_str(), long_ago.data(), 0) == 0);
  CHECK(found("secrets.private_key") == "high /root/id_rsa");
  for (const std::string& path : read) CHECK(stat_at(AT_FDCWD, path.c_str(), path)->st_atime == 1);
}

void scan_with_locked_doors() {
  // Root's children lose these too, and another user never had them.
  for (const int right : {CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH}) ::prctl(PR_CAPBSET_DROP, right);
  Scans scans;
  scans.plant("/tmp/sh", "", 04755);
  scans.plant("/id_rsa", sample_key(), 0);
  CHECK(scans.scan().state("files") == "complete");
  CHECK(scans.scan().state("secrets") == "partial: could not read /id_rsa (Permission denied)");

  scans.plant("/etc/shadow", "", 0);
  for (const char* path : {"/a", "/b", "/c"}) scans.make_directory(path, 0);
  const Scanned report = scans.scan();
  CHECK(report.state("files").ends_with("(Permission denied) and 2 more"));
  CHECK(report.state("accounts") == "partial: could not read /etc/shadow (Permission denied)");
  CHECK(report.state("ssh") == "complete");
  CHECK(report.found("files.setuid") == "high /tmp/sh");
  CHECK(report.summary.partial);
  CHECK(scans.lines(params("redact", true)) != Contains("shadow"));
}

TEST_CASE("what cannot be read makes partial just the stages that wanted it") {
  std::async(std::launch::async, scan_with_locked_doors).get();
}

}  // namespace
}  // namespace bellhop::test
