#include "os/atomic_file.hpp"

#include "os/file.hpp"
#include "os/posix.hpp"
#include "support/time.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cstdio>

namespace bellhop {
namespace {

constexpr std::string_view temporary_prefix = ".bellhop-";
constexpr std::string_view temporary_suffix = ".tmp";
constexpr std::size_t temporary_digits = 16;

/// A temporary file with a name is locked for as long as its process lives.
bool try_lock(const Fd& file) { return ::flock(file.get(), LOCK_EX | LOCK_NB) == 0; }

std::string temporary_name(std::size_t number) {
  return fmt::format("{}{:0{}x}{}", temporary_prefix, number, temporary_digits, temporary_suffix);
}

bool has_name(const Fd& file, int directory, const char* name) {
  const auto named = stat_at(directory, name, name);
  return named && is_same_file(*named, stat_of(file, name));
}

}  // namespace

bool remove_if_abandoned(int directory, const char* name) {
  const auto status = stat_at(directory, name, name);
  if (!status || !S_ISREG(status->st_mode)) return false;
  const Fd file(::openat(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  return file && try_lock(file) && has_name(file, directory, name) &&
         ::unlinkat(directory, name, 0) == 0;
}

AtomicFile::AtomicFile(int directory, std::string name, std::string path)
    : name_(std::move(name)), path_(std::move(path)) {
  // Before Linux 6.10, only root can name a file by its descriptor alone, without /proc.
  if (has_proc()) {
    file_ = Fd(::openat(directory, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
    if (file_) return;
  }
  // Whatever the reason was, this gives the usual one: ext4 says EPERM of a directory that is gone.
  take_temporary_name(directory, [&](const char* name) { return create_named(directory, name); });
}

AtomicFile::~AtomicFile() {
  if (!temporary_name_.empty()) ::unlinkat(temporary_directory_.get(), temporary_name_.c_str(), 0);
}

void AtomicFile::publish(int directory, const std::string& name) {
  // A file system on a network may report a failed write only when a descriptor is closed.
  checked(::close(checked(::fcntl(file_.get(), F_DUPFD_CLOEXEC, 0), "write", path_)), "write",
          path_);
  // A link where the name is free, so that a watch can tell a new file from a replaced one.
  if (link_as(directory, name.c_str())) return;
  if (temporary_name_.empty()) {
    try_lock(file_);
    take_temporary_name(directory, [&](const char* other) { return link_as(directory, other); });
  }
  checked(::renameat(temporary_directory_.get(), temporary_name_.c_str(), directory, name.c_str()),
          "replace", path_);
  temporary_name_.clear();
}

std::string AtomicFile::temporary_name_for(const std::string& name) {
  return temporary_name(std::hash<std::string>()(name));
}

bool AtomicFile::is_temporary_name(std::string_view name) {
  return name.size() == temporary_prefix.size() + temporary_digits + temporary_suffix.size() &&
         name.starts_with(temporary_prefix) && name.ends_with(temporary_suffix);
}

bool AtomicFile::create_named(int directory, const char* name) {
  file_ = Fd(::openat(directory, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file_) return false;
  // Until it is locked, another writer may take it for an abandoned one.
  if ((try_lock(file_) || errno != EWOULDBLOCK) && has_name(file_, directory, name)) return true;
  errno = EEXIST;
  return false;
}

bool AtomicFile::link_as(int directory, const char* name) const {
  if (::linkat(file_.get(), "", directory, name, AT_EMPTY_PATH) == 0) return true;
  return errno == ENOENT && ::linkat(AT_FDCWD, path_through_proc(file_).c_str(), directory, name,
                                     AT_SYMLINK_FOLLOW) == 0;
}

void AtomicFile::take_temporary_name(int directory,
                                     const std::function<bool(const char*)>& create) {
  temporary_directory_ = Fd(checked(::fcntl(directory, F_DUPFD_CLOEXEC, 0), "create", path_));
  std::size_t number = std::hash<std::string>()(name_);  // The same for each write of this file.
  for (int tries = 0; tries < 100; ++tries) {
    std::string name = temporary_name(number);
    if (create(name.c_str())) {
      temporary_name_ = std::move(name);
      return;
    }
    if (errno != EEXIST) throw_errno("create", path_);
    if (remove_if_abandoned(directory, name.c_str())) continue;
    number = static_cast<std::size_t>(Clock::now().time_since_epoch().count());
  }
  throw Error(Errc::busy, fmt::format("create {}: every temporary name is taken", path_));
}

void publish_name(int directory, const std::string& name,
                  const std::function<int(const char*)>& create, std::string_view attempt) {
  if (create(name.c_str()) == 0) return;
  if (errno != EEXIST) throw_errno(attempt);
  const std::string beside = temporary_name(~std::hash<std::string>()(name));
  ::unlinkat(directory, beside.c_str(), 0);  // A process that was killed may have left it.
  checked(create(beside.c_str()), attempt);
  const int reason = ::renameat(directory, beside.c_str(), directory, name.c_str()) < 0 ? errno : 0;
  // Also after a success, since a rename between two names of one file leaves both.
  ::unlinkat(directory, beside.c_str(), 0);
  if (reason != 0) throw Error::from_errno(reason, attempt);
}

void publish_link(const std::string& target, int directory, const std::string& name,
                  std::string_view path) {
  const auto create = [&](const char* as) { return ::symlinkat(target.c_str(), directory, as); };
  publish_name(directory, name, create, fmt::format("create the link {}", path));
}

}  // namespace bellhop
