#include "library/sandbox/state/locked_directory.hpp"

#include "library/random_name.hpp"
#include "os/file.hpp"
#include "os/posix.hpp"

#include <fcntl.h>

namespace bellhop::sandbox {
namespace {

constexpr std::string_view lock_suffix = ".lock";
constexpr std::size_t name_digits = 12;

std::string lock_file_of(const Path& directory) {
  return directory.native() + std::string(lock_suffix);
}

struct flock whole_file(short type) {
  struct flock range{};
  range.l_type = type;
  return range;
}

}  // namespace

LockedDirectory LockedDirectory::create(const Path& parent) {
  for (;;) {
    const Path path = parent / random_name(name_digits);
    // Read-only, since a VMM inherits it.
    constexpr int flags = O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    LockedDirectory made(path, Fd(checked(::open(lock_file_of(path).c_str(), flags, 0600), "create",
                                          path.native())));
    // Until it is locked, another process may take it for abandoned, and remove it.
    if (!made.try_lock_shared()) continue;
    make_private_directory(path);
    return made;
  }
}

std::optional<LockedDirectory> LockedDirectory::open(const Path& path) {
  Fd lock(::open(lock_file_of(path).c_str(), O_RDWR | O_CLOEXEC));
  if (lock) return LockedDirectory(path, std::move(lock));
  if (errno != ENOENT) throw_errno("open", lock_file_of(path));
  return std::nullopt;
}

Words LockedDirectory::list(const Path& parent) {
  Words names;
  for (const Path name : names_in(parent)) {
    if (name.extension() == lock_suffix && is_name(name.stem().native())) {
      names.push_back(name.stem());
    }
  }
  return names;
}

bool LockedDirectory::is_name(std::string_view name) {
  return name.size() == name_digits &&
         name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool LockedDirectory::is_in_use() const {
  struct flock range = whole_file(F_WRLCK);
  checked(::fcntl(lock_.get(), F_OFD_GETLK, &range), "test the lock of", path_.native());
  return range.l_type == F_RDLCK;
}

bool LockedDirectory::try_lock_shared() {
  return try_lock(F_RDLCK) && stat_of(lock_, path_.native()).st_nlink > 0;
}

bool LockedDirectory::try_lock_exclusive() { return try_lock(F_WRLCK); }

bool LockedDirectory::try_lock(short type) {
  struct flock range = whole_file(type);
  if (::fcntl(lock_.get(), F_OFD_SETLK, &range) == 0) return true;
  if (errno != EAGAIN && errno != EACCES) throw_errno("lock", path_.native());
  return false;
}

void LockedDirectory::remove() const {
  remove_tree(path_);
  remove_tree(lock_file_of(path_));
}

}  // namespace bellhop::sandbox
