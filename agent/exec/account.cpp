#include "exec/account.hpp"

#include <grp.h>
#include <pwd.h>

#include <array>
#include <cstdio>
#include <memory>

namespace bellhop::agent::exec {
namespace {

auto open_table(const char* path) {
  const auto close = [](std::FILE* file) { static_cast<void>(std::fclose(file)); };
  return std::unique_ptr<std::FILE, decltype(close)>(std::fopen(path, "re"), close);
}

}  // namespace

std::optional<gid_t> find_group(std::string_view name) {
  const auto file = open_table("/etc/group");
  group entry{};
  group* found = nullptr;
  std::string text(256 << 10, '\0');  // A line lists all of its group's members.
  while (file && ::fgetgrent_r(file.get(), &entry, text.data(), text.size(), &found) == 0) {
    if (entry.gr_name == name) return entry.gr_gid;
  }
  return std::nullopt;
}

Account find_account(uid_t uid) {
  const auto file = open_table("/etc/passwd");
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 8192> text{};
  while (file && ::fgetpwent_r(file.get(), &entry, text.data(), text.size(), &found) == 0) {
    // A NIS line, which starts with + or -, has null fields and reads as uid 0.
    if (entry.pw_uid != uid || *entry.pw_name == '+' || *entry.pw_name == '-') continue;
    return {entry.pw_name, *entry.pw_dir != '\0' ? entry.pw_dir : "/"};
  }
  return {uid == 0 ? "root" : std::to_string(uid), "/"};
}

}  // namespace bellhop::agent::exec
