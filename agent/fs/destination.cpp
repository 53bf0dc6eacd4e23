#include "fs/destination.hpp"

#include "fs/inspect.hpp"
#include "support/posix.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>

namespace bellhop::agent::fs {
namespace {

constexpr int most_links = 40;  // As in the kernel.

struct Split {
  std::string parent;  // With its last slash.
  std::string name;
};

Split split(const std::string& path) {
  const std::size_t start = path.rfind('/') + 1;
  return {path.substr(0, start), path.substr(start)};
}

bool sync_directory(const Fd& directory) { return directory && ::fsync(directory.get()) == 0; }

}  // namespace

Destination::Destination(const Root& root, std::string path, bool make_parents) : made_(root) {
  const std::string given = path;
  for (int links = 0; links <= most_links; ++links) {
    const auto [parent, name] = split(path);
    if (name.empty() || name == "." || name == "..")
      throw Error::from_errno(EISDIR, "write " + given);
    if (make_parents && links == 0) made_.make(parent);
    directory_ = root.try_open(parent, O_PATH | O_DIRECTORY);
    if (!directory_) throw_errno("open the directory of", given);
    name_ = name;

    struct stat status{};
    if (::fstatat(directory(), this->name(), &status, AT_SYMLINK_NOFOLLOW) < 0) {
      if (errno == ENOENT) return;
      throw_errno("stat", given);
    }
    if (!S_ISLNK(status.st_mode)) {
      require_regular(status, "write", given);
      existing_ = status;
      return;
    }
    if (is_pseudo_file()) {  // Its text, such as "/a (deleted)", need not be a path.
      throw Error(Errc::unsupported, fmt::format("write {}: it is a link of the kernel's", given));
    }
    // The new path goes back through the root, so the kernel confines each link as it is followed.
    const std::optional<std::string> target = read_link(directory(), name_);
    if (!target) throw_errno("read the link", given);
    path = target->starts_with('/') ? *target : parent + *target;
  }
  throw Error::from_errno(ELOOP, "write " + given);
}

bool Destination::is_pseudo_file() const {
  constexpr auto kinds = std::to_array<std::uint32_t>(
      {PROC_SUPER_MAGIC, SYSFS_MAGIC, CGROUP_SUPER_MAGIC, CGROUP2_SUPER_MAGIC, DEBUGFS_MAGIC,
       TRACEFS_MAGIC, SECURITYFS_MAGIC, BINFMTFS_MAGIC});
  struct statfs system{};
  return ::fstatfs(directory(), &system) == 0 &&
         std::ranges::count(kinds, static_cast<std::uint32_t>(system.f_type)) > 0;
}

bool Destination::sync() const {
  return sync_directory(Fd(::openat(directory(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC))) &&
         made_.sync();
}

bool Destination::MadeDirectories::sync() const {
  return std::ranges::all_of(paths_, [&](const std::string& path) {
    return sync_directory(root_.try_open(split(path).parent, O_RDONLY | O_DIRECTORY));
  });
}

void Destination::MadeDirectories::make(const std::string& path) {
  if (root_.try_open(path, O_PATH | O_DIRECTORY)) return;
  for (std::size_t end = 0; (end = path.find('/', end + 1)) != std::string::npos;) {
    const std::string step = path.substr(0, end);
    const auto [parent, name] = split(step);
    if (name.empty()) continue;
    if (::mkdirat(root_.open(parent, O_PATH | O_DIRECTORY).get(), name.c_str(), 0755) == 0) {
      paths_.push_back(step);
    } else if (errno != EEXIST) {
      throw_errno("create", step);
    }
  }
}

Destination::MadeDirectories::~MadeDirectories() {
  while (!paths_.empty()) {
    const auto [parent, name] = split(paths_.back());
    ::unlinkat(root_.try_open(parent, O_PATH | O_DIRECTORY).get(), name.c_str(), AT_REMOVEDIR);
    paths_.pop_back();
  }
}

}  // namespace bellhop::agent::fs
