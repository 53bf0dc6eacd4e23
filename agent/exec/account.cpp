#include "exec/account.hpp"

#include <pwd.h>

#include <array>
#include <cstdio>
#include <memory>

namespace bellhop::agent::exec {

Account find_account(uid_t uid) {
  const auto close = [](std::FILE* file) { static_cast<void>(std::fclose(file)); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen("/etc/passwd", "re"), close);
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
