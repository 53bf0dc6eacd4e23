#include "fs/resolved_path.hpp"

#include "os/directory.hpp"
#include "os/file.hpp"
#include "os/posix.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <thread>

namespace bellhop::agent::fs {
namespace {

constexpr int max_links = 40;  // As in the kernel.
constexpr uid_t nobody = 65534;
constexpr int as_directory = O_PATH | O_DIRECTORY;

/// One that the user may only write cannot be opened to be synced alone.
bool sync_directory(const Fd& directory, const Fd& file) {
  const Fd readable = open_resolving(directory.get(), ".", O_RDONLY | O_DIRECTORY);
  if (readable) return ::fsync(readable.get()) == 0;
  return errno == EACCES && ::syncfs(file.get()) == 0;
}

/// The text of a link there, such as "/a (deleted)", need not be a path, so the kernel follows it.
Fd follow_in_proc(const FileCallContext& context, int directory, const std::string& name,
                  int flags) {
  return open_resolving(
      directory, name, flags,
      context.may_follow_magic_links() ? 0 : RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS);
}

}  // namespace

/// No system call can judge a link by its owner, so this follows them itself. The kernel still
/// confines each step: it is one name below an open directory, or a path from the root.
class ResolvedPath::Walk {
 public:
  Walk(ResolvedPath& place, const FileCallContext& context, const std::string& path, Options way)
      : place_(place), at_(place.directory_), context_(context), given_(path), way_(way) {}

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
    while (!untrusted_.empty()) leave_link(place_.existing_ ? &*place_.existing_ : nullptr);
    if (means_directory && (!place_.existing_ || !S_ISDIR(place_.existing_->st_mode))) {
      if (way_.is_for_reading) fail(place_.existing_ ? ENOTDIR : ENOENT);
      throw Error::from_errno(EISDIR, "write " + given_);
    }
  }

 private:
  /// Gives false if it stopped short at a parent that is only foreseen.
  bool enter(const std::string& path) {
    const bool may_be_missing = links_open_ == 0 && way_.parents != Parents::required;
    if (path.starts_with('/')) {
      if (Fd whole = context_.try_open(path, as_directory, RESOLVE_NO_SYMLINKS)) {
        at_ = std::move(whole);
        trail_ = path;
        return true;
      }
      at_ = context_.open("/", as_directory);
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
      if (way_.parents == Parents::may_be_missing) return false;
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
    move_to(context_.is_confined() ? context_.try_open(above, as_directory, RESOLVE_NO_SYMLINKS)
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
    const bool is_untrusted = begin_link(status);
    if (is_in_proc()) {
      move_to(follow_in_proc(context_, at_.get(), name, as_directory), name);
    } else {
      enter(target_of(link));
    }
    if (is_untrusted) {
      const struct stat target = stat_of(at_, given_);
      leave_link(&target);
    }
    --links_open_;
  }

  std::optional<std::string> read_last_link() {
    if (!place_.existing_ || !S_ISLNK(place_.existing_->st_mode)) return std::nullopt;
    if (is_in_proc() && !way_.is_for_reading) {
      throw Error(Errc::unsupported,
                  fmt::format("write {}: a write does not follow a link in /proc", given_));
    }

    // Through a descriptor, so that the owner and the target are those of one and the same link.
    const Fd link = open_itself(place_.name_);
    if (!link) fail(errno);
    begin_link(stat_of(link, given_));
    if (!is_in_proc()) return target_of(link);

    const Fd target = follow_in_proc(context_, at_.get(), place_.name_, O_PATH);
    if (!target) fail(errno);
    place_.existing_ = stat_of(target, given_);
    place_.is_kernel_link_ = true;
    for (; !untrusted_.empty(); untrusted_.pop_back()) {
      // The target's directory is unknown, so only its owner can count.
      const uid_t user = untrusted_.back().user();
      if (user == 0 || user != place_.existing_->st_uid || is_pseudo(target.get())) refuse();
    }
    return std::nullopt;
  }

  /// Gives whether its target has yet to be judged.
  bool begin_link(const struct stat& link) {
    if (++links_ > max_links) fail(ELOOP);
    ++links_open_;
    const auto untrusted = UntrustedLink::check(context_, at_, link);
    if (untrusted) untrusted_.push_back(*untrusted);
    return untrusted.has_value();
  }

  void leave_link(const struct stat* target) {
    if (!untrusted_.back().may_lead_to(context_, at_, target)) refuse();
    untrusted_.pop_back();
  }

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
    const auto forbids = [this](const UntrustedLink& link) {
      return !link.may_lead_to(context_, at_, nullptr);
    };
    if (reason == ENOENT && std::ranges::any_of(untrusted_, forbids)) refuse();
    throw Error::from_errno(reason,
                            (way_.is_for_reading ? "open " : "open the directory of ") + given_);
  }

  [[noreturn]] void refuse() const {
    const UntrustedLink& link = untrusted_.back();
    throw RefusedLink(fmt::format("{} goes through {}", given_, link.describe()), link);
  }

  ResolvedPath& place_;
  Fd& at_;
  const FileCallContext& context_;
  const std::string& given_;
  Options way_;

  std::filesystem::path trail_;  // A way from the root to `at_` with no link on it.
  int links_ = 0;
  int links_open_ = 0;                    // Those whose target is still being followed,
  std::vector<UntrustedLink> untrusted_;  // and of these, the ones that are not trusted.
};

ResolvedPath::ResolvedPath(const FileCallContext& context, const std::string& path, Options way) {
  Walk(*this, context, path, way).run();
}

const struct stat& ResolvedPath::require_existing(std::string_view action,
                                                  const std::string& path) const {
  if (existing_ && (S_ISDIR(existing_->st_mode) || !path.ends_with('/'))) return *existing_;
  throw Error::from_errno(existing_ ? ENOTDIR : ENOENT, fmt::format("{} {}", action, path));
}

Fd ResolvedPath::open_found(const FileCallContext& context, int flags,
                            const std::string& path) const {
  if (!existing_) throw Error::from_errno(ENOENT, "open " + path);
  Fd file = is_kernel_link_ ? follow_in_proc(context, directory(), name_, flags & ~O_NOFOLLOW)
                            : open_resolving(directory(), name_, flags | O_NOFOLLOW);
  if (!file) throw_errno("open", path);

  const struct stat status = stat_of(file, path);
  if (status.st_uid == existing_->st_uid && S_ISLNK(status.st_mode) == S_ISLNK(existing_->st_mode))
    return file;
  throw Error(Errc::io, fmt::format("open {}: it was replaced meanwhile", path));
}

Fd open_judging_links(const FileCallContext& context, const std::string& path, int flags) {
  Fd file = context.try_open(path, flags, RESOLVE_NO_SYMLINKS);
  if (!file && errno != ELOOP) throw_errno("open", path);
  if (file && !may_be_hard_linked_by_others(stat_of(file, path))) return file;

  const bool means_directory = path.ends_with('/');
  const ResolvedPath::Options way{.follows_last = means_directory || (flags & O_NOFOLLOW) == 0,
                                  .is_for_reading = true};
  const ResolvedPath place(context, path, way);
  file = place.open_found(context, flags | (means_directory ? O_DIRECTORY : 0), path);
  if ((flags & O_NOFOLLOW) == 0)
    refuse_planted_hard_link(place.directory(), stat_of(file, path), path);
  return file;
}

Fd open_to_read(const FileCallContext& context, const std::string& path, int flags) try {
  return open_judging_links(context, path, flags);
} catch (const RefusedLink& refusal) {
  if (!refusal.link.belongs_to_root()) throw;
  return open_as_user_behind(refusal, context, path, flags);
}

Fd open_as_user_behind(const RefusedLink& refusal, const FileCallContext& context,
                       const std::string& path, int flags) {
  const std::string user = std::to_string(refusal.link.user() != 0 ? refusal.link.user() : nobody);
  const Impersonation as_user(*find_account(user).credentials, user);
  Fd file = context.try_open(path, flags, RESOLVE_NO_MAGICLINKS);
  if (file) return file;
  if (errno == ENOENT) throw_errno("open", path);
  throw RefusedLink(refusal);
}

bool ResolvedPath::sync(const Fd& file) const {
  return sync_directory(directory_, file) && std::ranges::all_of(made_, [&](const auto& made) {
           return sync_directory(made.first, file);
         });
}

void retry_if_parents_vanish(std::optional<bool> makes_parents,
                             const std::function<void()>& change) {
  constexpr std::chrono::milliseconds longest_pause(128);
  for (std::chrono::milliseconds pause(1);; pause *= 2) {
    try {
      change();
      return;
    } catch (const Error& error) {
      if (error.errc() != Errc::not_found || !makes_parents.value_or(false)) throw;
      if (pause > longest_pause) throw;
    }
    // A directory can still be looked up while it is being removed, but takes no new names. With
    // one processor, that lasts until this thread lets the one that removes it run.
    std::this_thread::sleep_for(pause);
  }
}

ResolvedPath::MadeDirectories::~MadeDirectories() {
  for (; !empty(); pop_back()) ::unlinkat(back().first.get(), back().second.c_str(), AT_REMOVEDIR);
}

}  // namespace bellhop::agent::fs
