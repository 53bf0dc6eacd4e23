#include "fs/destination.hpp"

#include "fs/link_trust.hpp"
#include "fs/path_lock.hpp"
#include "methods/file_metadata.hpp"
#include "methods/fs.hpp"
#include "os/extents.hpp"
#include "os/file.hpp"
#include "os/posix.hpp"
#include "os/xattrs.hpp"
#include "runtime/params.hpp"

#include <fmt/format.h>

#include <fcntl.h>
#include <linux/capability.h>

namespace bellhop::agent::fs {
namespace {

constexpr int careful_flags = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY;
constexpr int write_flags = O_WRONLY | careful_flags;

std::string path_to_write(const FileCallContext& context, const methods::UploadParams& params) {
  check_mode(params.mode);
  if (params.force == true && params.append == true)
    reject_param("force", "cannot go with `append`");
  std::string path = context.absolute(params.path, "path");
  if (path.ends_with('/')) throw Error::from_errno(EISDIR, "write " + path);
  return path;
}

}  // namespace

Destination::Destination(const FileCallContext& context, const methods::UploadParams& params,
                         ResolvedPath::Parents if_asked)
    : context_(context),
      params_(params),
      path_(path_to_write(context, params)),
      place_(
          context, path_,
          {.parents = params.parents.value_or(false) ? if_asked : ResolvedPath::Parents::required,
           .follows_last = params.force != true}) {
  if (!old_file()) return;
  require_regular(*old_file(), "write", path_);
  if (params.force == true) return;

  // A rename needs no right to the file itself, so a read-only one has to be asked.
  checked(::faccessat(place_.directory(), place_.name().c_str(), W_OK, AT_EACCESS), "write", path_);
  if (!is_pseudo()) require_right_to_set(*old_file());
}

void Destination::begin(std::optional<AtomicFile>& new_file) const {
  try {
    new_file.emplace(place_.directory(), place_.name(), path_);
  } catch (const Error& error) {
    if (!may_write_instead(error)) throw;
    begin_spool(new_file, path_);
  }
}

void Destination::write(std::string_view bytes) {
  try {
    AtomicFile new_file(place_.directory(), place_.name(), path_);
    write_all(new_file.file().get(), bytes, path_);
    replace_with(new_file);
  } catch (const Error& error) {
    if (!may_write_instead(error)) throw;
    write_in_place(bytes.size(), [&](std::uint64_t offset) { return bytes.substr(offset); });
  }
}

void Destination::write(AtomicFile& new_file) {
  try {
    // The temporary file may be on another file system, and the error of its rename would then hide
    // this.
    checked(::faccessat(place_.directory(), ".", W_OK, AT_EACCESS), "replace", path_);
    replace_with(new_file);
  } catch (const Error& error) {
    if (!may_write_instead(error)) throw;
    const auto size = static_cast<std::uint64_t>(stat_of(new_file.file(), path_).st_size);
    write_in_place(size, file_source(new_file.file(), path_));
    if (params_.sparse == true && has_holes(new_file.file(), size, path_)) {
      refusals_.emplace_back(holes_filled_in_place);
    }
  }
}

void Destination::replace_with(AtomicFile& new_file) {
  if (old_file()) keep_attributes(new_file.file(), *old_file());
  finish(new_file.file(), old_file());
  {
    const PathLock turn(context_, place_, path_);
    new_file.publish(place_.directory(), place_.name());
  }
  keep_name(new_file.file());
}

bool Destination::may_write_instead(const Error& error) const {
  // With `force` the name is to be replaced, and the file's other names must not change with it.
  return forbids_replacing(error) && old_file() &&
         (params_.force != true || old_file()->st_nlink == 1) &&
         ::faccessat(place_.directory(), place_.name().c_str(), W_OK, AT_EACCESS) == 0;
}

void Destination::write_in_place(std::uint64_t size, const ByteSource& source) {
  const PathLock turn(context_, place_, path_);
  const Fd file = open_existing(0);
  const struct stat old = stat_of(file, path_);
  if (may_be_planted(stat_at(place_.directory(), ".", path_).value(), old)) {
    throw Error::from_errno(EACCES,
                            fmt::format("write another user's {} in a sticky directory", path_));
  }
  require_right_to_set(old);
  overwrite(file, size, source, path_);
  finish(file, old);
}

void Destination::append(std::string_view bytes) {
  append_or_undo([&](std::uint64_t offset) { return bytes.substr(offset); });
}

void Destination::append(const AtomicFile& new_file) {
  const ByteSource source = file_source(new_file.file(), path_);
  append_or_undo([&](std::uint64_t offset) {
    context_.throw_if_cancelled();
    return source(offset);
  });
}

void Destination::write_to_kernel(std::string_view bytes) const {
  const PathLock turn(context_, place_, path_);
  write_all(open_existing(0).get(), bytes, path_);
}

void Destination::append_or_undo(const ByteSource& source) {
  const PathLock turn(context_, place_, path_);
  const char* name = place_.name().c_str();
  Fd file(::openat(place_.directory(), name, write_flags | O_APPEND | O_CREAT | O_EXCL, 0600));
  const bool created = static_cast<bool>(file);
  if (!created && errno != EEXIST) throw_errno("create", path_);
  if (!created) file = open_existing(O_APPEND);
  const struct stat before = stat_of(file, path_);

  std::uint64_t taken = 0;
  std::string_view rest;
  try {
    while (!(rest = source(taken)).empty()) {
      taken += rest.size();
      write_consuming(file.get(), rest, path_);
    }
    finish(file, created ? std::nullopt : std::optional(before));
  } catch (...) {
    // What another process has appended meanwhile matters more than taking our part back.
    const auto ours = static_cast<off_t>(taken - rest.size());
    if (stat_of(file, path_).st_size != before.st_size + ours) throw;
    [[maybe_unused]] const int undone =
        created ? ::unlinkat(place_.directory(), name, 0) : ::ftruncate(file.get(), before.st_size);
    throw;
  }
  if (created) keep_name(file);
}

void Destination::keep_attributes(const Fd& file, const struct stat& old) const {
  if (::fchown(file.get(), old.st_uid, old.st_gid) < 0) {
    if (errno == EPERM && old.st_uid != ::geteuid() && params_.force == true) return;
    if (errno != EPERM || old.st_uid != ::geteuid()) throw_errno("keep the owner of", path_);

    // Users' own files often have a group that they are not in, as `chown -R USER` leaves them.
    const RaisedCapabilities raised({CAP_CHOWN});
    checked(::fchown(file.get(), static_cast<uid_t>(-1), old.st_gid), "keep the group of", path_);
  }

  // A write in place would also keep the attributes that its user can neither see nor set.
  const RaisedCapabilities raised({CAP_DAC_OVERRIDE, CAP_SYS_ADMIN});
  const Fd original(::openat(place_.directory(), place_.name().c_str(), O_RDONLY | careful_flags));
  if (!original && (errno == ENOENT || errno == ELOOP)) return;
  if (!original && errno != EACCES) throw_errno("open", path_);
  if (original && stat_of(original, path_).st_uid != old.st_uid) {
    throw Error(Errc::io, fmt::format("write {}: it was replaced meanwhile", path_));
  }
  const bool has_all = original && copy_xattrs(original, file, XattrScope::for_new_contents, path_);
  if (!has_all && params_.force != true)
    throw Error::from_errno(EPERM, "keep the attributes of " + path_);
}

/// Only a file's owner may set these, and a write in place must not find that out too late.
void Destination::require_right_to_set(const struct stat& old) const {
  if (::geteuid() == 0 || old.st_uid == ::geteuid()) return;
  if (params_.mode && *params_.mode != (old.st_mode & 07777U)) {
    throw Error::from_errno(EPERM, "set the mode of " + path_).with_field("mode");
  }
  if (params_.mtime_ns)
    throw Error::from_errno(EPERM, "set the time of " + path_).with_field("mtime_ns");
}

Fd Destination::open_existing(int flags) const {
  Fd file(checked(::openat(place_.directory(), place_.name().c_str(), write_flags | flags), "open",
                  path_));
  const struct stat status = stat_of(file, path_);
  require_regular(status, "write", path_);
  refuse_planted_hard_link(place_.directory(), status, path_);
  return file;
}

/// A link that is to be replaced has nothing to pass on.
std::optional<struct stat> Destination::old_file() const {
  return place_.existing() && S_ISLNK(place_.existing()->st_mode) ? std::nullopt
                                                                  : place_.existing();
}

void Destination::finish(const Fd& file, const std::optional<struct stat>& old) {
  // New contents must not inherit a privilege that was given to the old.
  std::optional<std::uint32_t> mode = params_.mode.value_or(old ? old->st_mode & 01777U : 0644U);
  if (params_.preserve) refusals_ = preserve(file, *params_.preserve, mode, path_);
  if ((stat_of(file, path_).st_mode & 07777U) != mode && ::fchmod(file.get(), *mode) < 0) {
    // In another user's file, the kernel has already dropped the bits that grant something.
    if (errno != EPERM || params_.mode || !old) throw_errno("set the mode of", path_);
  }
  if (params_.mtime_ns) {
    checked(::futimens(file.get(), modified_at(*params_.mtime_ns).data()), "set the time of",
            path_);
  }
  if (params_.sync.value_or(false)) checked(::fsync(file.get()), "sync", path_);
}

void Destination::keep_name(const Fd& file) {
  // The file too, since on btrfs its count of links is its own, and at zero it would be dropped.
  if (params_.sync.value_or(false) && (::fsync(file.get()) < 0 || !place_.sync(file)))
    throw_errno("sync the directory of", path_);
  place_.keep();
}

}  // namespace bellhop::agent::fs
