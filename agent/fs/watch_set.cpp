#include "fs/watch_set.hpp"

#include "os/file.hpp"
#include "os/posix.hpp"

#include <sys/inotify.h>

#include <cstring>

namespace bellhop::agent::fs {
namespace {

constexpr std::size_t event_buffer_bytes = 16 << 10;
constexpr std::size_t watch_overhead_bytes = 160;

[[noreturn]] void throw_at_limit(int reason, std::string_view subject, std::string_view limit) {
  throw Error(Errc::io, fmt::format("watch {}: the guest's limit on {} is reached", subject, limit))
      .with_errno_name(Error::from_errno(reason, "").errno_name());
}

}  // namespace

WatchSet::WatchSet(std::string subject)
    : subject_(std::move(subject)), buffer_(event_buffer_bytes, '\0') {
  inotify_ = Fd(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  if (inotify_) return;
  if (errno != EMFILE) throw_errno("watch", subject_);
  throw_at_limit(EMFILE, subject_, "descriptors or fs.inotify.max_user_instances");
}

int WatchSet::add(const Fd& directory, std::uint32_t mask) {
  // inotify takes only a path, and would not resolve the caller's inside the root.
  const int watch = ::inotify_add_watch(fd(), path_through_proc(directory).c_str(), mask);
  if (watch >= 0 || errno == EACCES) return watch;
  if (errno == ENOSPC) throw_at_limit(ENOSPC, subject_, "fs.inotify.max_user_watches");
  if (errno != ENOENT) throw_errno("watch", subject_);
  throw Error(Errc::unsupported, fmt::format("watch {}: /proc is not mounted", subject_));
}

void WatchSet::remember(int watch, const std::string& path) {
  forget(watch);
  if (const auto former = by_path_.find(path); former != by_path_.end()) remove(former->second);
  by_path_.emplace(by_number_[watch] = path, watch);
  bytes_ += watch_overhead_bytes + path.size();
}

const std::string* WatchSet::path_of(int watch) const {
  const auto found = by_number_.find(watch);
  return found != by_number_.end() ? &found->second : nullptr;
}

void WatchSet::remove_tree(const std::string& path) {
  if (const auto top = by_path_.find(path); top != by_path_.end()) remove(top->second);
  const std::string prefix = path + '/';
  auto below = by_path_.lower_bound(prefix);
  while (below != by_path_.end() && below->first.starts_with(prefix)) remove((below++)->second);
}

void WatchSet::remove(int watch) {
  ::inotify_rm_watch(fd(), watch);
  forget(watch);
}

void WatchSet::forget(int watch) {
  const auto found = by_number_.find(watch);
  if (found == by_number_.end()) return;
  bytes_ -= watch_overhead_bytes + found->second.size();
  by_path_.erase(found->second);
  by_number_.erase(found);
}

void WatchSet::forget_all() {
  by_path_.clear();
  by_number_.clear();
  bytes_ = 0;
}

std::optional<WatchSet::Event> WatchSet::next_event() {
  if (unread_.empty()) {
    const ssize_t count = ::read(fd(), buffer_.data(), buffer_.size());
    if (count < 0 && errno == EAGAIN) return std::nullopt;
    unread_ = {buffer_.data(), static_cast<std::size_t>(checked(count, "watch", subject_))};
  }
  inotify_event head{};
  std::memcpy(&head, unread_.data(), sizeof head);
  const std::string_view padded = unread_.substr(sizeof head, head.len);
  unread_.remove_prefix(sizeof head + head.len);
  return Event{head.wd, head.mask, head.cookie, std::string(padded.substr(0, padded.find('\0')))};
}

}  // namespace bellhop::agent::fs
