#include "harness/scans.hpp"

#include "os/directory.hpp"
#include "os/posix.hpp"

#include <fmt/format.h>

#include <sys/stat.h>

#include <algorithm>
#include <tuple>

namespace bellhop::test {

using boost::describe::enum_to_string;

Scanned::Scanned(Loop& loop, Scan scan) {
  while (std::optional<Finding> finding = loop.wait(scan.read())) findings.push_back(*finding);
  std::ranges::sort(findings, {},
                    [](const Finding& each) { return std::tie(each.subject, each.check); });
  stages = scan.stages();
  summary = scan.summary();
}

std::string Scanned::found(std::string_view check) const {
  std::string text;
  for (const Finding& each : findings) {
    if (each.check != check) continue;
    CHECK(each.check.starts_with(each.stage + "."));
    CHECK((each.message.ends_with('.') && each.fix.ends_with('.')));
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", enum_to_string(each.severity, ""),
                        each.subject.str());
  }
  return text;
}

std::string Scanned::message(std::string_view subject) const {
  const auto found = std::ranges::find(findings, Bytes(subject), &Finding::subject);
  return found == findings.end() ? "no finding" : found->message;
}

std::string Scanned::state(std::string_view stage) const {
  const auto found = std::ranges::find(stages, stage, &ScanStage::stage);
  if (found == stages.end()) return "not listed";
  return enum_to_string(found->state, "") + (found->reason ? ": " + *found->reason : "");
}

Scans::Scans(const Words& flags) : RunningAgent(flags) {
  make_directory("/");
  plant("/etc/passwd", "root:x:0:0::/root:/bin/sh\ndev:x:1000:1000::/home/dev:/bin/sh\n");
  plant("/etc/shadow", "root:*:19000::::::\ndev:!:19000::::::\n", 0600);
  plant("/etc/group", "root:x:0:\nshadow:x:42:\nstaff:x:50:dev\ndev:x:1000:\n");
  plant("/etc/ssh/sshd_config", "PasswordAuthentication no\n");
  make_directory("/tmp", 01777);
}

void Scans::make_way_to(const std::string& path) const {
  const std::string parent = split_path(path).parent;
  if (!std::filesystem::exists(image.path() + parent)) make_directory(parent);
}

void Scans::make_directory(const std::string& path, mode_t mode) const {
  make_way_to(path);
  std::filesystem::create_directory(image.path() + path);
  checked(::chmod((image.path() + path).c_str(), mode), "chmod", path);
}

void Scans::plant(const std::string& path, std::string_view bytes, mode_t mode) const {
  make_way_to(path);
  image.write(path.substr(1), bytes);
  checked(::chmod((image.path() + path).c_str(), mode), "chmod", path);
}

void Scans::link(const std::string& path, const std::string& target) const {
  make_way_to(path);
  std::filesystem::remove(image.path() + path);
  std::filesystem::create_symlink(target, image.path() + path);
}

void Scans::give(const std::string& path, uid_t uid, gid_t gid) const {
  checked(::lchown((image.path() + path).c_str(), uid, gid), "chown", path);
}

std::string Scans::lines(json::object more) {
  more["root"] = image.path();
  return loop.wait(agent.call<Reply>("scan", more)).body;
}

const std::string& sample_key() {
  static const std::string text = PrivateKey::generate().text();
  return text;
}

}  // namespace bellhop::test
