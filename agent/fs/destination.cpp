#include "fs/destination.hpp"

#include "fs/acl.hpp"
#include "fs/turn.hpp"
#include "methods/fs.hpp"
#include "os/file.hpp"
#include "os/posix.hpp"
#include "runtime/params.hpp"

#include <fcntl.h>

namespace bellhop::agent::fs {
namespace {

constexpr int careful_flags = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY;
constexpr int write_flags = O_WRONLY | careful_flags;

const std::string& path_to_write(const methods::UploadParams& params) {
  check_mode(params.mode);
  if (params.force == true && params.append == true)
    reject_param("force", "cannot go with `append`");
  const std::string& path = absolute_path(params.path, "path");
  if (path.ends_with('/')) throw Error::from_errno(EISDIR, "write " + path);
  return path;
}

}  // namespace

Destination::Destination(const Actor& actor, const methods::UploadParams& params,
                         Place::Parents if_asked)
    : actor_(actor),
      params_(params),
      path_(path_to_write(params)),
      place_(actor, path_,
             {.parents = params.parents.value_or(false) ? if_asked : Place::Parents::required,
              .follows_last = params.force != true}) {
  if (!old_file()) return;
  require_regular(*old_file(), "write", path_);
  if (params.force == true) return;
  // A rename needs no right to the file itself, so a read-only one has to be asked.
  checked(::faccessat(place_.directory(), place_.name().c_str(), W_OK, AT_EACCESS), "write", path_);
}

void Destination::begin(std::optional<Draft>& draft) const {
  draft.emplace(place_.directory(), place_.name(), path_);
}

void Destination::replace_with(Draft& draft) {
  if (old_file()) keep_access(draft.file(), *old_file());
  finish(draft.file(), old_file());
  {
    const Turn turn(actor_, place_, path_);
    draft.publish(place_.directory(), place_.name());
  }
  keep_name(draft.file());
}

void Destination::append(std::string_view bytes) {
  append_or_undo([&](std::uint64_t offset) { return bytes.substr(offset); });
}

void Destination::append(const Draft& draft) {
  std::string piece;
  append_or_undo([&](std::uint64_t offset) -> std::string_view {
    actor_.require_wanted();
    return piece = read_at(draft.file(), offset, copy_bytes, path_);
  });
}

void Destination::write_in_place(std::string_view bytes) const {
  const Turn turn(actor_, place_, path_);
  write_all(open_existing(0).get(), bytes, path_);
}

void Destination::append_or_undo(const Source& source) {
  const Turn turn(actor_, place_, path_);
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

void Destination::keep_access(const Fd& file, const struct stat& old) const {
  if (::fchown(file.get(), old.st_uid, old.st_gid) < 0) {
    if (errno == EPERM && old.st_uid != ::geteuid() && params_.force == true) return;
    // Users' own files often have a group that they are not in, as `chown -R USER` leaves them.
    if (errno != EPERM || old.st_uid != ::geteuid()) throw_errno("keep the owner of", path_);
    checked(Impersonation::set_group(file.get(), old.st_gid), "keep the group of", path_);
  }
  const Fd original(::openat(place_.directory(), place_.name().c_str(), O_RDONLY | careful_flags));
  if (original) copy_acl(original, file, path_);
}

Fd Destination::open_existing(int flags) const {
  Fd file(checked(::openat(place_.directory(), place_.name().c_str(), write_flags | flags), "open",
                  path_));
  require_regular(stat_of(file, path_), "write", path_);
  return file;
}

/// A link that is to be replaced has nothing to pass on.
std::optional<struct stat> Destination::old_file() const {
  return place_.existing() && S_ISLNK(place_.existing()->st_mode) ? std::nullopt
                                                                  : place_.existing();
}

void Destination::finish(const Fd& file, const std::optional<struct stat>& old) const {
  // New contents must not inherit a privilege that was given to the old.
  const mode_t mode = params_.mode.value_or(old ? old->st_mode & 01777U : 0644U);
  if ((stat_of(file, path_).st_mode & 07777U) != mode) {
    checked(::fchmod(file.get(), mode), "set the mode of", path_);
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
