#include "fs/names.hpp"

#include "fs/link_trust.hpp"
#include "fs/move.hpp"
#include "fs/path_lock.hpp"
#include "fs/remove_tree.hpp"
#include "methods/file_metadata.hpp"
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

/// The umask has taken some bits, and `mkdir` ignores the set-id ones.
void complete_mode(const ResolvedPath& place, mode_t mode, std::string_view path) {
  const Fd made = open_for_metadata(place.directory(), place.name().c_str(), S_IFDIR);
  if (!made) throw_errno("open", path);
  const mode_t old = stat_of(made, path).st_mode;
  if (!S_ISDIR(old)) throw Error::from_errno(ENOTDIR, fmt::format("create {}", path));
  set_mode(made, mode | (old & S_ISGID), path);  // That bit is from its parent.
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
  const std::string path = context.absolute(params.path, "path");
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
  const std::string path = context.absolute(params.path, "path");
  const ResolvedPath place(context, path, {});
  require_name(place, "path");
  const bool is_directory = S_ISDIR(place.require_existing("remove", path).st_mode);
  const bool is_tree = is_directory && params.recursive.value_or(false);
  if (is_tree) empty_tree(context, place, path);

  const PathLock turn(context, place, path);
  if (::unlinkat(place.directory(), place.name().c_str(), is_directory ? AT_REMOVEDIR : 0) == 0) {
    return;
  }
  if (!is_tree || errno != ENOENT) throw_errno("remove", path);
}

void rename(FileCallContext& context, const methods::RenameParams& params) {
  const std::string old_path = context.absolute(params.from, "from");
  const std::string new_path = context.absolute(params.to, "to");
  const ResolvedPath from(context, old_path, {});
  const ResolvedPath to(context, new_path, {});
  require_name(from, "from");
  require_name(to, "to");
  const std::string both = fmt::format("{} to {}", old_path, new_path);
  if (!S_ISDIR(from.require_existing("rename", old_path).st_mode) && new_path.ends_with('/')) {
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
  const std::string path = context.absolute(params.path, "path");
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

void make_hard_link(FileCallContext& context, const methods::LinkParams& params) {
  const std::string path = context.absolute(params.path, "path");
  const std::string target_path = context.absolute(params.target, "target");
  const std::string attempt = fmt::format("link {} to {}", path, target_path);
  if (path.ends_with('/')) throw Error::from_errno(ENOTDIR, attempt);
  const ResolvedPath target(context, target_path, {});
  const ResolvedPath place(context, path, {});
  refuse_planted_hard_link(target.directory(), target.require_existing("link to", target_path),
                           target_path);

  const PathLock turn(context, place, path);
  const auto create = [&](const char* name) {
    return ::linkat(target.directory(), target.name().c_str(), place.directory(), name, 0);
  };
  publish_name(place.directory(), place.name(), create, attempt);
}

void make_special_file(FileCallContext& context, const methods::MknodParams& params) {
  const std::string path = context.absolute(params.path, "path");
  if (path.ends_with('/')) throw Error::from_errno(ENOTDIR, "create " + path);
  const ResolvedPath place(context, path, {});

  const PathLock turn(context, place, path);
  publish_special_file(params.special, place.directory(), place.name(), path);
}

}  // namespace bellhop::agent::fs
