#include "fuzz/targets.hpp"
#include "harness/folder.hpp"
#include "harness/loop.hpp"
#include "runtime/mount_table.hpp"
#include "scan/scanner.hpp"
#include "support/words.hpp"

#include <bellhop/local_client.hpp>

#include <map>

namespace bellhop::fuzz {
namespace {

/// An input chooses among these, and so can name no file outside its image.
constexpr auto image_files = std::to_array<std::string_view>({
    "etc/passwd",
    "etc/shadow",
    "etc/group",
    "etc/sudoers",
    "etc/sudoers.d/more",
    "etc/ssh/sshd_config",
    "etc/ssh/sshd_config.d/more.conf",
    "etc/machine-id",
    "etc/apt/auth.conf",
    "lib/ld-musl-x86_64.so.1",
    "root/.aws/credentials",
    "root/.docker/config.json",
    "root/.git-credentials",
    "root/.netrc",
    "root/.ssh/authorized_keys",
    "root/.ssh/id",
});

void plant(const test::Folder& image, std::string_view input) {
  std::map<std::string_view, std::string> files;
  for (std::string_view name = image_files[0]; !input.empty();) {
    const std::string_view line = cut(input, '\n');
    if (std::ranges::count(image_files, line) > 0) {
      name = line;
    } else {
      files[name].append(line).append(input.empty() ? "" : "\n");
    }
  }
  for (const auto& [name, bytes] : files) image.write(name, bytes);
}

}  // namespace

/// A line that is one of the names above starts that file.
void feed_scan(std::string_view input) {
  for (const agent::Mount& mount : agent::parse_mounts(input)) mount.kind();

  const test::Folder image;
  plant(image, input);
  std::string report;
  Registry registry;
  registry.add("scan", [&](const methods::ScanParams& given, Call& call) {
    for (agent::scan::Scanner scanner(given, call); !scanner.is_done();)
      report += scanner.advance();
  });

  test::Loop loop;
  const LocalClient client(loop.executor(), std::move(registry));
  loop.wait(client.call("scan", params("root", image.path())));

  const std::vector<std::string_view> records = lines_of(report);
  for (const std::string_view record : records) expect(json::parse(record).is_object());
  expect(json::parse(records.back()).at("record") == "summary");
}

}  // namespace bellhop::fuzz
