#include "methods/file_entry.hpp"

#include "os/file.hpp"
#include "os/posix.hpp"

#include <fcntl.h>

#include <algorithm>

namespace bellhop {
namespace {

FileType type_of(mode_t mode) {
  if (S_ISREG(mode)) return FileType::file;
  if (S_ISDIR(mode)) return FileType::dir;
  return S_ISLNK(mode) ? FileType::symlink : FileType::other;
}

/// A file can have a time that 64 bits of nanoseconds do not hold.
std::int64_t in_nanoseconds(const timespec& time) {
  constexpr std::int64_t per_second = 1'000'000'000;
  constexpr std::int64_t maximum = INT64_MAX / per_second - 1;
  return std::clamp<std::int64_t>(time.tv_sec, -maximum, maximum) * per_second + time.tv_nsec;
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

FileEntry entry_of(const Fd& file, std::string_view path) {
  FileEntry entry = entry_of(stat_of(file, path));
  if (entry.type == FileType::symlink) entry.target = read_link(file);
  return entry;
}

std::optional<FileEntry> entry_at(int directory, const char* name, std::string_view path) {
  const auto status = stat_at(directory, name, path);
  if (!status) return std::nullopt;
  if (!S_ISLNK(status->st_mode)) return entry_of(*status);

  // Through a descriptor, so that the status and the target are those of one and the same link.
  const Fd link(::openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC));
  if (link) return entry_of(link, path);
  if (errno != ENOENT) throw_errno("stat", path);
  return std::nullopt;
}

}  // namespace bellhop
