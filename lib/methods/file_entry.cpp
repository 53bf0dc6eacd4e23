#include "methods/file_entry.hpp"

#include "methods/file_metadata.hpp"
#include "os/file.hpp"
#include "os/posix.hpp"

#include <fcntl.h>
#include <sys/xattr.h>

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

EntryReader::EntryReader(int directory, std::string_view path, bool is_real_path,
                         std::optional<methods::XattrSet> details)
    : directory_(directory), path_(path), is_real_path_(is_real_path), details_(details) {
  if (!path_.empty() && !path_.ends_with('/')) path_ += '/';
  directory_path_size_ = path_.size();
}

std::optional<methods::ListEntry> EntryReader::read(std::string name) {
  path_.resize(directory_path_size_);
  path_ += name;
  std::optional<struct stat> status = stat_at(directory_, name.c_str(), path_);
  Fd file;
  if (status && must_be_opened(*status)) {
    file = open_for_metadata(directory_, name.c_str(), status->st_mode);
    if (!file && errno != ENOENT) throw_errno("stat", path_);
    // Through the descriptor, so that all that is said is said of one and the same file.
    status = file ? std::optional(stat_of(file, path_)) : std::nullopt;
  }
  if (!status) return std::nullopt;

  std::optional<methods::ListEntry> entry =
      methods::ListEntry{{entry_of(*status), std::move(name)}};
  if (entry->type == FileType::symlink) entry->target = read_link(file);
  if (details_) entry->details = details_of(file, *status, *details_, path_);
  return entry;
}

bool EntryReader::must_be_opened(const struct stat& status) const {
  if (S_ISLNK(status.st_mode)) return true;
  if (!details_) return false;
  // The path may lead elsewhere by now, so it is only asked whether there are any attributes.
  return may_have_holes(status) || !is_real_path_ || ::llistxattr(path_.c_str(), nullptr, 0) != 0;
}

}  // namespace bellhop
