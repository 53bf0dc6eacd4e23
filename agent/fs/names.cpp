#include "fs/names.hpp"

#include "fs/link_trust.hpp"
#include "fs/move.hpp"
#include "fs/path_lock.hpp"
#include "fs/remove_tree.hpp"
#include "methods/fs.hpp"
#include "os/atomic_file.hpp"
#include "os/file.hpp"
#include "os/posix.hpp"
#include "runtime/params.hpp"

#include <fcntl.h>

#include <cstdio>

namespace bellhop::agent::fs {
namespace {

/// For a call that takes a name away or gives one.
void require_name(const ResolvedPath& place, std::string_view field) {
  if (place.name() == ".") reject_param(field, "cannot be the root, or end in `.` or `..`");
}

/// Gives what is there. As anywhere, a path that ends in a slash means a directory.
const struct stat& require_existing(const ResolvedPath& place, std::string_view action,
                                    const std::string& path) {
  const auto& existing = place.existing();
  if (existing && (S_ISDIR(existing->st_mode) || !path.ends_with('/'))) return *existing;
  throw Error::from_errno(existing ? ENOTDIR : ENOENT, fmt::format("{} {}", action, path));
}

void set_mode(const ResolvedPath& place, mode_t mode, std::string_view path) {
  if (::fchmodat(place.directory(), place.name().c_str(), mode, AT_SYMLINK_NOFOLLOW) == 0) return;
  if (errno != EOPNOTSUPP) throw_errno("set the mode of", path);

  // Before Linux 6.6 that takes /proc. Without it, only what is safe to open can be changed.
  const auto status = stat_at(place.directory(), place.name().c_str(), path);
  if (status && !S_ISDIR(status->st_mode)) require_regular(*status, "set the mode of", path);
  const Fd file = open_resolving(place.directory(), place.name(),
                                 O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
  if (!file || ::fchmod(file.get(), mode) < 0) throw_errno("set the mode of", path);
}

/// To the kernel, the last id means "no change".
std::uint32_t id_to_set(std::optional<std::uint32_t> id, std::string_view field) {
  if (id == UINT32_MAX) reject_param(field, fmt::format("must be below {}", UINT32_MAX));
  return id.value_or(UINT32_MAX);
}

/// The umask has taken some bits, and `mkdir` ignores the set-id ones.
void complete_mode(const ResolvedPath& place, mode_t mode, std::string_view path) {
  const Fd made =
      open_resolving(place.directory(), place.name(), O_PATH | O_DIRECTORY | O_NOFOLLOW);
  if (!made) throw_errno("open", path);
  mode |= stat_of(made, path).st_mode & S_ISGID;  // From its parent.
  if (::chmod(path_through_proc(made).c_str(), mode) < 0) set_mode(place, mode, path);
}

/// Gives 0, or the reason for its failure.
int rename_entry(int directory, const char* name, const ResolvedPath& to, bool no_replace) {
  if (no_replace) {
    if (::renameat2(directory, name, to.directory(), to.name().c_str(), RENAME_NOREPLACE) == 0) {
      return 0;
    }
    // Some file systems, such as NFS, lack that flag. The name was free a moment ago.
    if (errno != EINVAL) return errno;
  }
  return ::renameat(directory, name, to.directory(), to.name().c_str()) == 0 ? 0 : errno;
}

void try_make_directory(const FileCallContext& context, const methods::MkdirParams& params) {
  const std::string& path = absolute_path(params.path, "path");
  const bool parents = params.parents.value_or(false);
  ResolvedPath place(
      context, path,
      {.parents = parents ? ResolvedPath::Parents::made : ResolvedPath::Parents::required});
  const mode_t mode = params.mode.value_or(0755);

  context.throw_if_cancelled();
  if (::mkdirat(place.directory(), place.name().c_str(), mode) < 0) {
    const int reason = errno;
    if (!parents || reason != EEXIST || !context.try_open(path, O_PATH | O_DIRECTORY)) {
      throw Error::from_errno(is_out_of_descriptors(errno) ? errno : reason, "create " + path);
    }
  } else if ((mode & ~0755U) != 0) {
    try {
      complete_mode(place, mode, path);
    } catch (const Error&) {
      ::unlinkat(place.directory(), place.name().c_str(), AT_REMOVEDIR);
      throw;
    }
  }
  place.keep();
}

}  // namespace

void make_directory(FileCallContext& context, const methods::MkdirParams& params) {
  check_mode(params.mode);
  retry_if_parents_vanish(params.parents, [&] { try_make_directory(context, params); });
}

void remove(FileCallContext& context, const methods::RemoveParams& params) {
  const std::string& path = absolute_path(params.path, "path");
  const ResolvedPath place(context, path, {});
  require_name(place, "path");
  const bool is_directory = S_ISDIR(require_existing(place, "remove", path).st_mode);
  const bool is_tree = is_directory && params.recursive.value_or(false);
  if (is_tree) empty_tree(context, place, path);

  const PathLock turn(context, place, path);
  if (::unlinkat(place.directory(), place.name().c_str(), is_directory ? AT_REMOVEDIR : 0) == 0) {
    return;
  }
  if (!is_tree || errno != ENOENT) throw_errno("remove", path);
}

void rename(FileCallContext& context, const methods::RenameParams& params) {
  const std::string& old_path = absolute_path(params.from, "from");
  const std::string& new_path = absolute_path(params.to, "to");
  const ResolvedPath from(context, old_path, {});
  const ResolvedPath to(context, new_path, {});
  require_name(from, "from");
  require_name(to, "to");
  const std::string both = fmt::format("{} to {}", old_path, new_path);
  if (!S_ISDIR(require_existing(from, "rename", old_path).st_mode) && new_path.ends_with('/')) {
    throw Error::from_errno(ENOTDIR, "rename " + both);
  }

  const auto rename_to_target = [&](int directory, const char* name) {
    const PathLock turn(context, to, new_path);
    return rename_entry(directory, name, to, params.no_replace.value_or(false));
  };
  if (params.no_replace == true && to.existing()) throw Error::from_errno(EEXIST, "rename " + both);
  const int reason = rename_to_target(from.directory(), from.name().c_str());
  if (reason == EXDEV && !is_pseudo(from.directory()) && !is_pseudo(to.directory())) {
    move_across_mounts(context, {from, old_path}, {to, new_path}, rename_to_target);
  } else if (reason != 0) {
    throw Error::from_errno(reason, "rename " + both);
  }
}

void make_link(FileCallContext& context, const methods::SymlinkParams& params) {
  const std::string& path = absolute_path(params.path, "path");
  const std::string& target = without_nul(params.target.str(), "target");
  if (target.empty()) reject_param("target", "is empty");
  if (path.ends_with('/')) throw Error::from_errno(ENOTDIR, "create the link " + path);
  const ResolvedPath place(context, path, {});

  const PathLock turn(context, place, path);
  if (params.force.value_or(false)) {
    publish_link(target, place.directory(), place.name(), path);
  } else {
    checked(::symlinkat(target.c_str(), place.directory(), place.name().c_str()), "create the link",
            path);
  }
}

void set_attributes(FileCallContext& context, const methods::SetParams& params) {
  check_mode(params.mode);
  const uid_t uid = id_to_set(params.uid, "uid");
  const gid_t gid = id_to_set(params.gid, "gid");
  const std::string& path = absolute_path(params.path, "path");
  const ResolvedPath place(context, path, {});
  if (S_ISLNK(require_existing(place, "change", path).st_mode) && params.mode) {
    throw Error(Errc::unsupported, fmt::format("set the mode of {}: a link has none", path));
  }

  refuse_planted_hard_link(place.directory(), *place.existing(), path);

  const PathLock turn(context, place, path);
  const char* name = place.name().c_str();
  if (params.uid || params.gid) {  // First, since it clears set-id bits.
    checked(::fchownat(place.directory(), name, uid, gid, AT_SYMLINK_NOFOLLOW), "set the owner of",
            path);
  }
  if (params.mtime_ns) {
    checked(::utimensat(place.directory(), name, modified_at(*params.mtime_ns).data(),
                        AT_SYMLINK_NOFOLLOW),
            "set the time of", path);
  }
  if (params.mode) set_mode(place, *params.mode, path);
}

}  // namespace bellhop::agent::fs
