#include "fs/remove_tree.hpp"

#include "os/directory.hpp"
#include "os/file.hpp"
#include "os/posix.hpp"

#include <fcntl.h>
#include <linux/openat2.h>

#include <climits>

namespace bellhop::agent::fs {
namespace {

/// A directory with more below it than this is read more than once.
constexpr std::size_t max_pending = 1000;

/// It holds one directory open and does not recurse, since the workload chooses the depth.
class TreeRemover {
 public:
  TreeRemover(FileCallContext& context, std::string path)
      : context_(context), path_(std::move(path)) {}

  void run(const ResolvedPath& top) {
    if (!descend(top.directory(), top.name())) return;
    for (;;) {
      context_.throw_if_cancelled();
      std::vector<std::string>& pending = levels_.back().pending;
      if (pending.empty()) sweep(pending);
      if (!pending.empty()) {
        if (!descend(at_.get(), pending.back())) drop_last_pending();
      } else if (levels_.size() > 1) {
        ascend();
      } else {
        return;
      }
    }
  }

 private:
  struct Level {
    struct stat directory;
    std::size_t path_size;
    std::vector<std::string> pending;  // Directories in it. The last is being emptied.
  };

  /// Removes what is not a directory, and notes what is.
  void sweep(std::vector<std::string>& pending) {
    DirectoryReader reader(open_resolving(at_.get(), ".", O_RDONLY | O_DIRECTORY), shown());
    while (const auto name = reader.next()) {
      context_.throw_if_cancelled();
      if (!reader.is_directory()) {
        unlink(std::string(*name), 0);
        continue;
      }
      context_.reserve_up_to(bytes_ += weight_of(pending.emplace_back(*name)));
      if (pending.size() == max_pending) return;
    }
  }

  /// Gives false if another process has removed it, or put something else in its place.
  bool descend(int parent, const std::string& name) {
    Fd below = open_resolving(parent, name, O_PATH | O_DIRECTORY,
                              RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV);
    const int reason = errno == EXDEV ? EBUSY : errno;  // As `rmdir` says of a mount.
    if (!below && (reason == ENOENT || reason == ENOTDIR || reason == ELOOP)) return false;
    if (!levels_.empty()) path_ = join_path(path_, name);
    if (!below) throw Error::from_errno(reason, "remove " + shown());
    at_ = std::move(below);
    levels_.push_back({stat_of(at_, path_), path_.size(), {}});
    return true;
  }

  void ascend() {
    levels_.pop_back();
    Level& level = levels_.back();
    at_ = open_resolving(at_.get(), "..", O_PATH | O_DIRECTORY);
    if (!at_) throw_errno("remove", shown());
    if (!is_same_file(stat_of(at_, path_), level.directory)) {
      throw Error(Errc::io, fmt::format("remove {}: it was moved meanwhile", shown()));
    }
    path_.resize(level.path_size);
    unlink(level.pending.back(), AT_REMOVEDIR);
    drop_last_pending();
  }

  void drop_last_pending() {
    std::vector<std::string>& pending = levels_.back().pending;
    bytes_ -= weight_of(pending.back());
    pending.pop_back();
  }

  void unlink(const std::string& name, int flags) const {
    if (::unlinkat(at_.get(), name.c_str(), flags) == 0 || errno == ENOENT) return;
    const int reason = errno;
    throw Error::from_errno(reason, "remove " + join_path(shown(), name));
  }

  std::string shown() const {
    return path_.size() < PATH_MAX ? path_ : path_.substr(0, PATH_MAX) + "...";
  }

  static std::size_t weight_of(const std::string& name) { return sizeof(Level) + 2 * name.size(); }

  FileCallContext& context_;
  std::string path_;
  Fd at_;
  std::vector<Level> levels_;
  std::size_t bytes_ = 0;
};

}  // namespace

void empty_tree(FileCallContext& context, const ResolvedPath& place, const std::string& path) {
  TreeRemover(context, path).run(place);
}

}  // namespace bellhop::agent::fs
