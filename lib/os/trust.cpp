#include "os/trust.hpp"

#include "os/posix.hpp"
#include "support/words.hpp"

#include <unistd.h>

#include <filesystem>

namespace bellhop {
namespace {

/// As in the kernel.
constexpr int max_links = 40;

bool is_writable_by_others(const struct stat& file) {
  if (S_ISLNK(file.st_mode)) return false;
  // In a sticky directory, others can replace only what they own, which is refused as such.
  if (S_ISDIR(file.st_mode) && (file.st_mode & S_ISVTX) != 0) return false;
  return (file.st_mode & (S_IWGRP | S_IWOTH)) != 0;  // An access list shows in the group's bits.
}

std::optional<std::string> walk(const std::filesystem::path& path, int& links) {
  std::filesystem::path so_far;
  for (const std::filesystem::path& name : path) {
    so_far /= name;
    struct stat file{};
    checked(::lstat(so_far.c_str(), &file), "open", path.native());
    if (auto reason = why_untrusted(file, so_far)) return reason;
    if (!S_ISLNK(file.st_mode)) continue;
    if (++links > max_links) return so_far.native() + " leads through too many links";
    if (auto reason = walk(so_far.parent_path() / read_symlink(so_far), links)) return reason;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> why_untrusted(const struct stat& file, const std::string& path) {
  if (file.st_uid != 0 && file.st_uid != ::geteuid()) {
    return fmt::format("{} belongs to uid {}; to fix that, run: chown -h {} {}", path, file.st_uid,
                       ::geteuid(), shell_quoted(path));
  }
  if (!is_writable_by_others(file)) return std::nullopt;
  return fmt::format("{} is writable by others (mode {:04o}); to fix that, run: chmod go-w {}",
                     path, file.st_mode & 07777U, shell_quoted(path));
}

std::optional<std::string> why_untrusted(const std::string& path) {
  try {
    int links = 0;
    return walk(std::filesystem::absolute(path), links);
  } catch (const std::exception& error) {
    return error.what();
  }
}

}  // namespace bellhop
