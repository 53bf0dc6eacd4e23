#include "fs/write.hpp"

#include "fs/acl.hpp"
#include "fs/destination.hpp"
#include "fs/inspect.hpp"
#include "fs/turn.hpp"
#include "runtime/params.hpp"
#include "support/posix.hpp"
#include "support/time.hpp"

#include <fcntl.h>

#include <array>
#include <cstdio>

namespace bellhop::agent::fs {
namespace {

using methods::WriteParams;

constexpr int careful_flags = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY;
constexpr int write_flags = O_WRONLY | careful_flags;

timespec to_timespec(std::int64_t nanoseconds) {
  constexpr std::int64_t per_second = 1'000'000'000;
  const timespec time{nanoseconds / per_second, nanoseconds % per_second};
  return time.tv_nsec < 0 ? timespec{time.tv_sec - 1, time.tv_nsec + per_second} : time;
}

class Writer {
 public:
  Writer(const Destination& destination, const WriteParams& params, std::string_view bytes,
         const std::function<bool()>& is_abandoned)
      : to_(destination),
        params_(params),
        path_(params.path.str()),
        bytes_(bytes),
        is_abandoned_(is_abandoned) {}

  /// Fills a new file beside the old one, and then renames it over that.
  void replace() const {
    const auto& old = to_.existing();
    // A rename needs no right to the file itself, so a read-only one has to be asked.
    if (old) checked(::faccessat(to_.directory(), to_.name(), W_OK, 0), "write", path_);

    std::string temporary;
    const Fd file = create_temporary(temporary);
    try {
      write_all(file.get(), bytes_, path_);
      if (old) keep_access(file, *old);
      finish(file, old);
      commit([&] {
        checked(::renameat(to_.directory(), temporary.c_str(), to_.directory(), to_.name()),
                "replace", path_);
      });
    } catch (...) {
      ::unlinkat(to_.directory(), temporary.c_str(), 0);
      throw;
    }
    sync_directories();
  }

  void append() const {
    commit([&] { append_or_undo(); });
  }

  void write_in_place() const {
    commit([&] { write_all(open_existing(0).get(), bytes_, path_); });
  }

 private:
  /// Runs the step that others can see. Such steps on one file run one after another.
  template <class Step>
  void commit(Step step) const {
    const Turn turn(to_, path_);
    if (is_abandoned_()) throw Error(Errc::cancelled, "the write was abandoned");
    step();
  }

  void append_or_undo() const {
    Fd file(::openat(to_.directory(), to_.name(), write_flags | O_APPEND | O_CREAT | O_EXCL, 0600));
    const bool created = static_cast<bool>(file);
    if (!created && errno != EEXIST) throw_errno("create", path_);
    if (!created) file = open_existing(O_APPEND);
    const struct stat before = stat_of(file, path_);
    std::string_view rest = bytes_;
    try {
      write_off(file.get(), rest, path_);
      finish(file, created ? std::nullopt : std::optional(before));
    } catch (...) {
      // What another process has appended meanwhile matters more than taking our part back.
      const auto ours = static_cast<off_t>(bytes_.size() - rest.size());
      if (stat_of(file, path_).st_size != before.st_size + ours) throw;
      [[maybe_unused]] const int undone = created ? ::unlinkat(to_.directory(), to_.name(), 0)
                                                  : ::ftruncate(file.get(), before.st_size);
      throw;
    }
    if (created) sync_directories();
  }

  void keep_access(const Fd& file, const struct stat& old) const {
    checked(::fchown(file.get(), old.st_uid, old.st_gid), "keep the owner of", path_);
    const Fd original(::openat(to_.directory(), to_.name(), O_RDONLY | careful_flags));
    if (original) copy_acl(original, file, path_);
  }

  Fd create_temporary(std::string& name) const {
    for (int tries = 0; tries < 100; ++tries) {
      name = fmt::format(".bellhop-{:x}.tmp", Clock::now().time_since_epoch().count());
      Fd file(::openat(to_.directory(), name.c_str(), write_flags | O_CREAT | O_EXCL, 0600));
      if (file) return file;
      if (errno != EEXIST) break;
    }
    throw_errno("create", path_);
  }

  Fd open_existing(int flags) const {
    Fd file(checked(::openat(to_.directory(), to_.name(), write_flags | flags), "open", path_));
    require_regular(stat_of(file, path_), "write", path_);
    return file;
  }

  void finish(const Fd& file, const std::optional<struct stat>& old) const {
    // New contents must not inherit a privilege that was given to the old.
    const mode_t mode = params_.mode.value_or(old ? old->st_mode & 01777U : 0644U);
    if ((stat_of(file, path_).st_mode & 07777U) != mode) {
      checked(::fchmod(file.get(), mode), "set the mode of", path_);
    }
    if (params_.mtime_ns) {
      const std::array times = {timespec{0, UTIME_OMIT}, to_timespec(*params_.mtime_ns)};
      checked(::futimens(file.get(), times.data()), "set the time of", path_);
    }
    if (params_.sync.value_or(false)) checked(::fsync(file.get()), "sync", path_);
  }

  void sync_directories() const {
    if (params_.sync.value_or(false) && !to_.sync()) throw_errno("sync the directory of", path_);
  }

  const Destination& to_;
  const WriteParams& params_;
  const std::string& path_;
  std::string_view bytes_;
  const std::function<bool()>& is_abandoned_;
};

}  // namespace

void write(const Root& root, const WriteParams& params, std::string_view bytes,
           const std::function<bool()>& is_abandoned) {
  if (params.mode > 07777U) reject_param("mode", "holds more than permission bits");
  Destination destination(root, absolute_path(params.path, "path"), params.parents.value_or(false));
  const Writer writer(destination, params, bytes, is_abandoned);
  if (destination.is_pseudo_file()) {
    writer.write_in_place();
  } else if (params.append.value_or(false)) {
    writer.append();
  } else {
    writer.replace();
  }
  destination.keep();
}

}  // namespace bellhop::agent::fs
