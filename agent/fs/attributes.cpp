#include "fs/attributes.hpp"

#include "fs/link_trust.hpp"
#include "fs/path_lock.hpp"
#include "methods/file_metadata.hpp"
#include "os/directory.hpp"
#include "os/file.hpp"
#include "os/posix.hpp"
#include "runtime/params.hpp"

#include <fcntl.h>

namespace bellhop::agent::fs {
namespace {

/// Each level holds two descriptors and a directory's buffer.
constexpr std::size_t max_set_depth = 128;
constexpr std::size_t set_level_bytes = 40 << 10;

/// To the kernel, the last id means "no change".
void check_id(std::optional<std::uint32_t> id, std::string_view field) {
  if (id == UINT32_MAX) reject_param(field, fmt::format("must be below {}", UINT32_MAX));
}

/// The params, checked, and with `owner` turned into ids.
methods::SetParams checked_change(methods::SetParams params) {
  check_mode(params.mode);
  check_id(params.uid, "uid");
  check_id(params.gid, "gid");
  if (params.recursive == true && (params.type || params.preserve)) {
    reject_param("recursive", "cannot go with `type` or `preserve`");
  }
  if (params.owner) {
    if (params.uid || params.gid) reject_param("owner", "cannot go with `uid` or `gid`");
    const Owner owner = find_owner(*params.owner);
    params.uid = owner.uid;
    params.gid = owner.gid;
  }
  return params;
}

/// A name in an open directory.
struct Named {
  int directory;
  const char* name;
  const std::string& path;
};

/// Gives an empty descriptor if the name is gone.
Fd open_to_change(const Named& entry, mode_t mode) {
  // To open a file for reading would break a lease on it, so that is left for where it is needed.
  Fd file = has_proc() ? open_resolving(entry.directory, entry.name, O_PATH | O_NOFOLLOW)
                       : open_for_metadata(entry.directory, entry.name, mode);
  if (!file && errno != ENOENT) throw_errno("change", entry.path);
  if (file) refuse_planted_hard_link(entry.directory, stat_of(file, entry.path), entry.path);
  return file;
}

/// Changes all of a tree that it can, as chmod and chown do.
class TreeChange {
 public:
  TreeChange(FileCallContext& context, const methods::SetParams& change)
      : context_(context), change_(change) {}

  /// Throws the first failure, once it has been through the whole tree.
  void run(const Named& top, const Fd& file) {
    change_tree(top, file, 0);
    if (failures_ == 0) return;
    if (failures_ == 1) throw Error(*first_failure_);
    throw Error(first_failure_->errc(), fmt::format("{}, and {} more could not be changed",
                                                    first_failure_->message(), failures_ - 1))
        .with_errno_name(first_failure_->errno_name());
  }

 private:
  /// A directory comes after its contents, so that its new owner cannot rearrange those meanwhile,
  /// and its new mode cannot bar the way. A mode that opens the way is also set before.
  void change_tree(const Named& top, const Fd& file, std::size_t depth) {
    if (const mode_t old = stat_of(file, top.path).st_mode; S_ISDIR(old)) {
      const mode_t gained = change_.mode.value_or(0) & ~old & (S_IRUSR | S_IXUSR);
      if (gained != 0) try_set_mode(file, (old & 07777U) | gained);
      attempt([&] { change_contents(file, top.path, depth); });
    }
    attempt([&] { set_metadata(file, top.directory, top.name, change_, top.path); });
  }

  void change_contents(const Fd& directory, const std::string& path, std::size_t depth) {
    if (depth == max_set_depth) {
      throw Error(Errc::too_large,
                  fmt::format("change {}: it is over {} directories deep", path, max_set_depth));
    }
    context_.reserve_up_to((depth + 1) * set_level_bytes);
    DirectoryReader reader(open_resolving(directory.get(), ".", O_RDONLY | O_DIRECTORY), path);
    while (const auto next = reader.next()) {
      context_.throw_if_cancelled();
      const std::string name(*next);
      const std::string below = join_path(path, name);
      attempt([&] {
        const Named entry{reader.fd(), name.c_str(), below};
        const auto status = stat_at(entry.directory, entry.name, below);
        const Fd file = status ? open_to_change(entry, status->st_mode) : Fd();
        if (file && !is_pseudo(file.get())) change_tree(entry, file, depth + 1);
      });
    }
  }

  void attempt(const std::function<void()>& step) try { step(); } catch (const Error& error) {
    if (error.errc() == Errc::cancelled || error.errc() == Errc::busy) throw;
    if (error.errc() == Errc::not_found) return;  // It was removed meanwhile.
    if (failures_++ == 0) first_failure_ = error;
  }

  FileCallContext& context_;
  const methods::SetParams& change_;
  std::optional<Error> first_failure_;
  std::size_t failures_ = 0;
};

}  // namespace

methods::SetResult set_attributes(FileCallContext& context, const methods::SetParams& params) {
  const methods::SetParams change = checked_change(params);
  const std::string path = context.absolute(params.path, "path");
  const ResolvedPath place(context, path, {});
  const mode_t old_mode = place.require_existing("change", path).st_mode;
  if (S_ISLNK(old_mode) && change.mode) {
    throw Error(Errc::unsupported, fmt::format("set the mode of {}: a link has none", path));
  }
  const Named top{place.directory(), place.name().c_str(), path};
  std::optional<PathLock> lock(std::in_place, context, place, path);
  const Fd file = open_to_change(top, old_mode);
  if (!file) throw Error::from_errno(ENOENT, "change " + path);

  if (change.recursive == true && S_ISDIR(old_mode)) {
    lock.reset();  // This may take long.
    TreeChange(context, change).run(top, file);
    return {};
  }
  methods::Refusals refusals = set_metadata(file, top.directory, top.name, change, path);
  if (refusals.empty()) return {};
  return {std::move(refusals)};
}

}  // namespace bellhop::agent::fs
