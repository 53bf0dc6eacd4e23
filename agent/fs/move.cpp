#include "fs/move.hpp"

#include "fs/tree_copy.hpp"
#include "os/atomic_file.hpp"
#include "os/file.hpp"
#include "os/posix.hpp"

#include <fmt/format.h>

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>

namespace bellhop::agent::fs {
namespace {

/// A private directory beside the destination. It is locked while in use, and its name is the same
/// for each move to that destination, so the next one removes what a killed agent left.
class StagingDirectory {
 public:
  explicit StagingDirectory(MoveEnd to)
      : to_(to), name_(AtomicFile::temporary_name_for(to.place.name() + "/")) {
    const int parent = to.place.directory();
    if (::mkdirat(parent, name_.c_str(), 0700) < 0 && errno != EEXIST)
      throw_errno("create", to.path);
    directory_ = open_resolving(parent, name_, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    if (!directory_) throw_errno("create", to.path);

    const struct stat status = stat_of(directory_, to.path);
    // A file system without owners and modes, such as FAT, shows those of its mount everywhere.
    const bool is_private = (status.st_uid == ::geteuid() && (status.st_mode & 077U) == 0) ||
                            is_on(directory_.get(), {MSDOS_SUPER_MAGIC, EXFAT_SUPER_MAGIC});
    if (!is_private) {
      throw Error(
          Errc::permission_denied,
          fmt::format("create {}: another user has taken the name {} beside it", to.path, name_));
    }
    if (::flock(directory_.get(), LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) {
      throw Error(Errc::busy, fmt::format("another move to {} is under way", to.path));
    }
    discard_copy(directory_, to.path);
  }

  StagingDirectory(const StagingDirectory&) = delete;
  StagingDirectory& operator=(const StagingDirectory&) = delete;

  ~StagingDirectory() {
    try {
      discard_copy(directory_, to_.path);
    } catch (const Error&) {  // NOLINT(*-empty-catch): the move's own error says more.
    }
    ::unlinkat(to_.place.directory(), name_.c_str(), AT_REMOVEDIR);
  }

  const Fd& directory() const { return directory_; }

 private:
  MoveEnd to_;
  std::string name_;
  Fd directory_;
};

/// Finds out before the copy what the last rename would find out after it.
void require_replaceable(const struct stat& source, MoveEnd to) {
  const auto& old = to.place.existing();
  if (!old || S_ISDIR(old->st_mode) == S_ISDIR(source.st_mode)) return;
  throw Error::from_errno(S_ISDIR(old->st_mode) ? EISDIR : ENOTDIR, "replace " + to.path);
}

}  // namespace

void move_across_mounts(FileCallContext& context, MoveEnd from, MoveEnd to,
                        const std::function<int(int directory, const char* name)>& publish) {
  const struct stat& source = *from.place.existing();
  if (to.place.existing() && is_same_file(source, *to.place.existing()))
    return;  // As `rename` does.
  require_replaceable(source, to);
  checked(::faccessat(from.place.directory(), ".", W_OK, AT_EACCESS), "remove", from.path);

  const StagingDirectory staging(to);
  TreeCopy copy(context, staging.directory());
  copy.copy(from.place.directory(), from.place.name(), from.path);
  checked(::syncfs(staging.directory().get()), "sync", to.path);
  if (const int reason = publish(staging.directory().get(), TreeCopy::top_name); reason != 0) {
    throw Error::from_errno(reason, fmt::format("rename {} to {}", from.path, to.path));
  }

  try {
    if (!to.place.sync(staging.directory())) throw_errno("sync", to.path);
    copy.remove_source(from.place.directory(), from.place.name(), from.path);
  } catch (const Error& error) {
    throw Error(Errc::io, fmt::format("{} was copied to {}, but is not all removed: {}", from.path,
                                      to.path, error.message()))
        .with_errno_name(error.errno_name());
  }
}

}  // namespace bellhop::agent::fs
