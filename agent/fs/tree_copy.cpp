#include "fs/tree_copy.hpp"

#include "os/directory.hpp"
#include "os/extents.hpp"
#include "os/file.hpp"
#include "os/posix.hpp"
#include "os/xattrs.hpp"

#include <fmt/format.h>

#include <fcntl.h>
#include <linux/openat2.h>

#include <array>

namespace bellhop::agent::fs {
namespace {

/// Each level holds a descriptor and a directory's buffer.
constexpr int max_move_depth = 128;

constexpr std::size_t move_piece_bytes = 64 << 10;
constexpr std::size_t copied_entry_bytes = 128;

Fd open_entry(int directory, const std::string& name, int flags, const std::string& path) {
  Fd file = open_resolving(directory, name, flags | O_NOFOLLOW, RESOLVE_NO_XDEV);
  if (file) return file;
  throw Error::from_errno(errno == EXDEV ? EBUSY : errno,
                          "move " + path);  // As `rename` says of a mount.
}

void require_depth(int depth, const std::string& path) {
  if (depth <= max_move_depth) return;
  throw Error(Errc::too_large,
              fmt::format("move {}: it is over {} directories deep", path, max_move_depth));
}

/// Calls `visit` with each name in a directory.
template <class Visit>
void for_each_name(Fd directory, const std::string& path, Visit visit) {
  DirectoryReader reader(std::move(directory), path);
  while (const auto name = reader.next()) visit(reader.fd(), std::string(*name));
}

void discard_entry(int directory, const std::string& name, const std::string& path, int depth) {
  if (::unlinkat(directory, name.c_str(), 0) == 0 || errno == ENOENT) return;
  if (errno != EISDIR) throw_errno("remove an unfinished copy beside", path);
  require_depth(depth, path);
  ::fchmodat(directory, name.c_str(), S_IRWXU, 0);
  for_each_name(
      open_entry(directory, name, O_RDONLY | O_DIRECTORY, path), path,
      [&](int below, const std::string& each) { discard_entry(below, each, path, depth + 1); });
  checked(::unlinkat(directory, name.c_str(), AT_REMOVEDIR), "remove an unfinished copy beside",
          path);
}

}  // namespace

TreeCopy::TreeCopy(FileCallContext& context, const Fd& staging)
    : context_(context),
      staging_(staging),
      staging_status_(stat_of(staging, "a temporary directory")) {}

void TreeCopy::copy(int directory, const std::string& name, const std::string& path) {
  context_.reserve_up_to(memory_ = move_piece_bytes);
  copy_entry({directory, name, path, 0}, top_name);
}

/// `copy` is a path from the staging directory.
void TreeCopy::copy_entry(const Source& source, const std::string& copy) {
  context_.throw_if_cancelled();
  const std::string& path = source.path;
  Fd original = open_entry(source.directory, source.name, O_PATH, path);
  const struct stat status = stat_of(original, path);
  if (is_same_file(status, staging_status_))
    throw Error::from_errno(EINVAL, "move a directory into itself");

  const bool has_other_names = !S_ISDIR(status.st_mode) && status.st_nlink > 1;
  const auto [entry, is_new] =
      copied_.try_emplace({status.st_dev, status.st_ino},
                          Copied{status.st_mtim, status.st_size, has_other_names ? copy : ""});
  if (!is_new) {
    require_unchanged(status, path);
    checked(
        ::linkat(staging_.get(), entry->second.first_copy.c_str(), staging_.get(), copy.c_str(), 0),
        "copy", path);
    return;
  }
  context_.reserve_up_to(memory_ += copied_entry_bytes + entry->second.first_copy.size());

  if (S_ISDIR(status.st_mode) || S_ISREG(status.st_mode)) {
    original = open_entry(source.directory, source.name, O_RDONLY | O_NONBLOCK | O_NOCTTY, path);
    if (!is_same_file(stat_of(original, path), status))
      throw Error(Errc::io, path + " has changed meanwhile");
  }
  if (S_ISDIR(status.st_mode)) {
    copy_directory(source, original, copy);
  } else if (S_ISREG(status.st_mode)) {
    const Fd file(checked(
        ::openat(staging_.get(), copy.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600),
        "copy", path));
    copy_contents(original, file, status, path);
    require_unchanged(stat_of(original, path), path);
  } else if (S_ISLNK(status.st_mode)) {
    checked(::symlinkat(read_link(original).value_or("").c_str(), staging_.get(), copy.c_str()),
            "copy", path);
  } else {
    checked(::mknodat(staging_.get(), copy.c_str(), status.st_mode & S_IFMT, status.st_rdev),
            "copy", path);
  }
  copy_attributes(original, status, copy, path);
}

void TreeCopy::copy_directory(const Source& source, const Fd& original, const std::string& copy) {
  require_depth(source.depth, source.path);
  checked(::mkdirat(staging_.get(), copy.c_str(), 0700), "copy", source.path);

  const bool may_empty = ::faccessat(original.get(), ".", W_OK, AT_EACCESS) == 0;
  for_each_name(open_entry(original.get(), ".", O_RDONLY, source.path), source.path,
                [&](int below, const std::string& name) {
                  const std::string path = join_path(source.path, name);
                  if (!may_empty) throw Error::from_errno(EACCES, "remove " + path);
                  copy_entry({below, name, path, source.depth + 1}, join_path(copy, name));
                });
}

void TreeCopy::copy_contents(const Fd& original, const Fd& copy, const struct stat& status,
                             const std::string& path) const {
  const auto size = static_cast<std::uint64_t>(status.st_size);
  const std::string copy_name = "the copy of " + path;
  read_data(original, {0, size}, path, [&](std::uint64_t offset, std::string_view bytes) {
    context_.throw_if_cancelled();
    write_at(copy, offset, bytes, copy_name);
  });
  set_size(copy, size, copy_name);
}

/// The owner comes first, since a change of owner removes set-id bits and capabilities.
void TreeCopy::copy_attributes(const Fd& original, const struct stat& status,
                               const std::string& copy, const std::string& path) const {
  const int at = staging_.get();
  mode_t mode = status.st_mode & 07777U;
  if (::fchownat(at, copy.c_str(), status.st_uid, status.st_gid, AT_SYMLINK_NOFOLLOW) < 0) {
    if (errno != EPERM) throw_errno("keep the owner of", path);
    ::fchownat(at, copy.c_str(), static_cast<uid_t>(-1), status.st_gid, AT_SYMLINK_NOFOLLOW);
    mode &= 01777U;  // As mv has it: the copy is the user's own.
  }

  if (S_ISDIR(status.st_mode) || S_ISREG(status.st_mode)) {
    const Fd opened(checked(::openat(at, copy.c_str(), O_RDONLY | O_CLOEXEC), "copy", path));
    if (!copy_xattrs(original, opened, XattrScope::all, path)) {
      throw Error(Errc::unsupported,
                  fmt::format("move {}: its extended attributes cannot be kept there", path));
    }
  }
  if (!S_ISLNK(status.st_mode))
    checked(::fchmodat(at, copy.c_str(), mode, 0), "keep the mode of", path);
  const std::array times = {status.st_atim, status.st_mtim};
  checked(::utimensat(at, copy.c_str(), times.data(), AT_SYMLINK_NOFOLLOW), "keep the time of",
          path);
}

void TreeCopy::remove_source(int directory, const std::string& name,
                             const std::string& path) const {
  remove_entry({directory, name, path, 0});
}

void TreeCopy::remove_entry(const Source& source) const {
  const auto status = stat_at(source.directory, source.name.c_str(), source.path);
  if (!status) return;
  require_unchanged(*status, source.path);

  const bool is_directory = S_ISDIR(status->st_mode);
  if (is_directory) {
    require_depth(source.depth, source.path);
    for_each_name(open_entry(source.directory, source.name, O_RDONLY | O_DIRECTORY, source.path),
                  source.path, [&](int below, const std::string& name) {
                    remove_entry({below, name, join_path(source.path, name), source.depth + 1});
                  });
  }
  checked(::unlinkat(source.directory, source.name.c_str(), is_directory ? AT_REMOVEDIR : 0),
          "remove", source.path);
}

/// It goes by the time of modification, since removing one name of a file sets its time of change.
void TreeCopy::require_unchanged(const struct stat& status, const std::string& path) const {
  const auto found = copied_.find({status.st_dev, status.st_ino});
  if (found == copied_.end()) throw Error(Errc::io, path + " was made meanwhile");
  const Copied& then = found->second;
  const bool is_same = status.st_size == then.size &&
                       status.st_mtim.tv_sec == then.modified.tv_sec &&
                       status.st_mtim.tv_nsec == then.modified.tv_nsec;
  if (!is_same && !S_ISDIR(status.st_mode)) throw Error(Errc::io, path + " has changed meanwhile");
}

void discard_copy(const Fd& staging, const std::string& path) {
  discard_entry(staging.get(), TreeCopy::top_name, path, 0);
}

}  // namespace bellhop::agent::fs
