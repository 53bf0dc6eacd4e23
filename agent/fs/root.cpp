#include "fs/root.hpp"

#include "support/posix.hpp"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

namespace bellhop::agent::fs {
namespace {

/// The kernel gives up on `..` if anything on the machine is renamed at that moment.
constexpr int most_tries = 64;

}  // namespace

Root::Root(const std::string& directory) {
  // Confinement also refuses /proc's magic links, and would pin a root that is later switched.
  if (directory == "/") return;
  directory_ = Fd(checked(::open(directory.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC),
                          "open the root", directory));
  if (!try_open("/", O_PATH)) throw_errno("confine file calls to", directory);
}

Fd Root::try_open(const std::string& path, int flags) const {
  flags |= O_CLOEXEC;
  if (!directory_) return Fd(::open(path.c_str(), flags));

  open_how how{};
  how.flags = static_cast<unsigned>(flags);
  how.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS;
  for (int tries = 1;; ++tries) {
    const long fd = ::syscall(SYS_openat2, directory_.get(), path.c_str(), &how, sizeof how);
    if (fd >= 0 || errno != EAGAIN || tries == most_tries) return Fd(static_cast<int>(fd));
  }
}

Fd Root::open(const std::string& path, int flags) const {
  Fd fd = try_open(path, flags);
  if (!fd) throw_errno("open", path);
  return fd;
}

}  // namespace bellhop::agent::fs
