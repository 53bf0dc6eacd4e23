#include "fs/place.hpp"

#include "os/directory.hpp"
#include "os/file.hpp"
#include "os/posix.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>

#include <algorithm>
#include <filesystem>

namespace bellhop::agent::fs {
namespace {

constexpr int most_links = 40;  // As in the kernel.
constexpr int as_directory = O_PATH | O_DIRECTORY;

/// One that the user may only write cannot be opened to be synced alone.
bool sync_directory(const Fd& directory, const Fd& file) {
  const Fd readable = open_resolving(directory.get(), ".", O_RDONLY | O_DIRECTORY);
  if (readable) return ::fsync(readable.get()) == 0;
  return errno == EACCES && ::syncfs(file.get()) == 0;
}

}  // namespace

/// No system call can judge a link by its owner, so this follows them itself. The kernel still
/// confines each step: it is one name below an open directory, or a path from the root.
class Place::Walk {
 public:
  Walk(Place& place, const Actor& actor, const std::string& path, Way way)
      : place_(place), at_(place.directory_), actor_(actor), given_(path), way_(way) {}

  void run() {
    bool means_directory = false;
    for (std::optional<std::string> path = given_; path;) {
      means_directory = means_directory || (links_open_ > 0 && path->ends_with('/'));
      auto [parent, name] = split_path(*path);
      if (!is_plain_name(name)) parent += std::exchange(name, ".");
      place_.name_ = std::move(name);
      if (!enter(parent)) return;
      place_.existing_ = stat_at(at_.get(), place_.name_.c_str(), given_);
      path = way_.follows_last ? read_last_link() : std::nullopt;
    }
    if (!place_.existing_ && !strangers_.empty()) refuse(strangers_.back());
    while (!strangers_.empty()) leave_link(*place_.existing_);
    if (means_directory && (!place_.existing_ || !S_ISDIR(place_.existing_->st_mode))) {
      throw Error::from_errno(EISDIR, "write " + given_);
    }
  }

 private:
  /// Gives false if it stopped short at a parent that is only foreseen.
  bool enter(const std::string& path) {
    const bool may_be_missing = links_open_ == 0 && way_.parents != Parents::required;
    if (path.starts_with('/')) {
      if (Fd whole = actor_.try_open(path, as_directory, RESOLVE_NO_SYMLINKS)) {
        at_ = std::move(whole);
        trail_ = path;
        return true;
      }
      at_ = actor_.open("/", as_directory);
      trail_ = "/";
    }
    return std::ranges::all_of(std::filesystem::path(path).relative_path(),
                               [&](const auto& name) { return step(name, may_be_missing); });
  }

  bool step(const std::string& name, bool may_be_missing) {
    if (name == "..") climb();
    if (!is_plain_name(name)) return true;

    Fd next = open_itself(name);
    if (!next && errno == ENOENT && may_be_missing) {
      if (way_.parents == Parents::foreseen) return false;
      make(name);
      next = open_itself(name);
    }
    if (!next) fail(errno);
    const struct stat status = stat_of(next, given_);
    if (S_ISLNK(status.st_mode)) {
      pass_through(next, status, name);
    } else {
      if (!S_ISDIR(status.st_mode)) fail(ENOTDIR);
      move_to(std::move(next), name);
    }
    return true;
  }

  void climb() {
    const std::filesystem::path above = (trail_ / "..").lexically_normal();
    move_to(actor_.is_confined() ? actor_.try_open(above, as_directory, RESOLVE_NO_SYMLINKS)
                                 : open_itself(".."),
            above);
  }

  void make(const std::string& name) {
    Fd parent = open_itself(".");
    if (parent && ::mkdirat(parent.get(), name.c_str(), 0755) == 0) {
      place_.made_.emplace_back(std::move(parent), name);
    } else if (errno != EEXIST) {
      throw_errno("create", (trail_ / name).native());
    }
  }

  void pass_through(const Fd& link, const struct stat& status, const std::string& name) {
    const bool is_strangers = begin_link(status);
    if (is_in_proc()) {
      const int resolve =
          actor_.may_follow_magic_links() ? 0 : RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS;
      move_to(open_resolving(at_.get(), name, as_directory, static_cast<unsigned>(resolve)), name);
    } else {
      enter(target_of(link));
    }
    if (is_strangers) leave_link(stat_of(at_, given_));
    --links_open_;
  }

  std::optional<std::string> read_last_link() {
    if (!place_.existing_ || !S_ISLNK(place_.existing_->st_mode)) return std::nullopt;
    if (is_in_proc() && !way_.trusts_links) {
      throw Error(Errc::unsupported, fmt::format("write {}: it is a link of the kernel's", given_));
    }
    // Through a descriptor, so that the owner and the target are those of one and the same link.
    const Fd link = open_itself(place_.name_);
    if (!link) fail(errno);
    begin_link(stat_of(link, given_));
    return target_of(link);
  }

  /// Gives whether it is a stranger's.
  bool begin_link(const struct stat& link) {
    if (++links_ > most_links) fail(ELOOP);
    ++links_open_;
    if (way_.trusts_links || link.st_uid == 0 || link.st_uid == ::geteuid()) return false;
    strangers_.push_back(link.st_uid);
    return true;
  }

  void leave_link(const struct stat& target) {
    // A user's own directory in /proc can hold links of root's that lead wherever the user likes.
    if (target.st_uid != strangers_.back() || is_in_proc()) refuse(strangers_.back());
    strangers_.pop_back();
  }

  /// The text of a link there, such as "/a (deleted)", need not be a path.
  bool is_in_proc() const { return is_on(at_.get(), {PROC_SUPER_MAGIC}); }

  std::string target_of(const Fd& link) const {
    std::optional<std::string> target = read_link(link);
    if (!target) throw_errno("read a link on the way to", given_);
    return std::move(*target);
  }

  Fd open_itself(const std::string& name) const {
    return open_resolving(at_.get(), name, O_PATH | O_NOFOLLOW);
  }

  void move_to(Fd directory, const std::filesystem::path& step) {
    if (!directory) fail(errno);
    at_ = std::move(directory);
    trail_ /= step;
  }

  [[noreturn]] void fail(int reason) const {
    if (reason == ENOENT && !strangers_.empty()) refuse(strangers_.back());
    throw Error::from_errno(reason, "open the directory of " + given_);
  }

  [[noreturn]] void refuse(uid_t owner) const {
    throw Error(Errc::permission_denied,
                fmt::format("{} goes through a link of user {} to something that is not theirs",
                            given_, owner));
  }

  Place& place_;
  Fd& at_;
  const Actor& actor_;
  const std::string& given_;
  Way way_;

  std::filesystem::path trail_;  // A way from the root to `at_` with no link on it.
  int links_ = 0;
  int links_open_ = 0;            // Those whose target is still being followed,
  std::vector<uid_t> strangers_;  // and of these, the owners that are not trusted.
};

Place::Place(const Actor& actor, const std::string& path, Way way) {
  Walk(*this, actor, path, way).run();
}

bool Place::sync(const Fd& file) const {
  return sync_directory(directory_, file) && std::ranges::all_of(made_, [&](const auto& made) {
           return sync_directory(made.first, file);
         });
}

void outlast_lost_parents(std::optional<bool> makes_parents, const std::function<void()>& change) {
  for (int tries_left = makes_parents.value_or(false) ? 8 : 0;; --tries_left) {
    try {
      change();
      return;
    } catch (const Error& error) {
      if (error.errc() != Errc::not_found || tries_left == 0) throw;
    }
  }
}

Place::MadeDirectories::~MadeDirectories() {
  for (; !empty(); pop_back()) ::unlinkat(back().first.get(), back().second.c_str(), AT_REMOVEDIR);
}

}  // namespace bellhop::agent::fs
