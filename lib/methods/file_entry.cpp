#include "methods/file_entry.hpp"

#include "methods/file_metadata.hpp"
#include "os/directory.hpp"
#include "os/file.hpp"
#include "os/posix.hpp"

#include <fcntl.h>

#include <algorithm>

namespace bellhop {
namespace {

constexpr std::int64_t per_second = 1'000'000'000;
constexpr std::int64_t max_seconds = INT64_MAX / per_second - 1;

FileType type_of(mode_t mode) {
  if (S_ISREG(mode)) return FileType::file;
  if (S_ISDIR(mode)) return FileType::dir;
  return S_ISLNK(mode) ? FileType::symlink : FileType::other;
}

/// A file can have a time that 64 bits of nanoseconds do not hold.
std::int64_t in_nanoseconds(const timespec& time) {
  return std::clamp<std::int64_t>(time.tv_sec, -max_seconds, max_seconds) * per_second +
         time.tv_nsec;
}

}  // namespace

FileEntry entry_of(const struct stat& status) {
  return {
      .size = static_cast<std::uint64_t>(status.st_size),
      .mode = status.st_mode & 07777U,
      .is_dir = S_ISDIR(status.st_mode),
      .type = type_of(status.st_mode),
      .uid = status.st_uid,
      .gid = status.st_gid,
      .mtime_ns = in_nanoseconds(status.st_mtim),
      .target = std::nullopt,
  };
}

bool has_clamped_time(const FileEntry& entry) {
  return entry.mtime_ns >= max_seconds * per_second ||
         entry.mtime_ns < (1 - max_seconds) * per_second;
}

FileEntry entry_of(const Fd& file, std::string_view path) {
  FileEntry entry = entry_of(stat_of(file, path));
  if (entry.type == FileType::symlink) entry.target = read_link(file);
  return entry;
}

std::optional<methods::ListEntry> entry_at(int directory, std::string name,
                                           std::optional<methods::XattrSet> details,
                                           std::string_view directory_path) {
  const auto fail_unless_gone = [&] {
    const int reason = errno;
    if (reason != ENOENT)
      throw Error::from_errno(reason, "stat " + join_path(directory_path, name));
    return std::nullopt;
  };
  struct stat status{};
  if (::fstatat(directory, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) < 0)
    return fail_unless_gone();
  const bool is_link = S_ISLNK(status.st_mode);
  if (!details && !is_link) return {{{entry_of(status), std::move(name)}}};

  const Fd file = open_for_metadata(directory, name.c_str(), status.st_mode);
  if (!file) return fail_unless_gone();
  // Through the descriptor, so that the status and the target are those of one and the same link.
  if (is_link) status = stat_of(file, name);
  methods::ListEntry entry{{entry_of(status), std::move(name)}};
  if (entry.type == FileType::symlink) entry.target = read_link(file);
  if (details) entry.details = details_of(file, status, *details, entry.name);
  return entry;
}

}  // namespace bellhop
