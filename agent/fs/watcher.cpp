#include "fs/watcher.hpp"

#include "fs/resolved_path.hpp"
#include "os/atomic_file.hpp"
#include "os/file.hpp"
#include "os/posix.hpp"
#include "runtime/params.hpp"

#include <boost/json/serialize.hpp>

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/inotify.h>

namespace bellhop::agent::fs {
namespace {

constexpr std::uint32_t arrivals = IN_CREATE | IN_MOVED_TO;
constexpr std::uint32_t removal_events = IN_DELETE | IN_MOVED_FROM;
constexpr std::uint32_t edits = IN_MODIFY | IN_ATTRIB;
constexpr std::uint32_t all_changes =
    arrivals | removal_events | edits | IN_MOVE_SELF | IN_EXCL_UNLINK;

constexpr std::size_t batch_bytes = 32 << 10;
constexpr std::size_t batch_steps = 4096;

/// For the buffers of events, of a directory and of lines.
constexpr std::size_t watcher_bytes = 128 << 10;

bool is_gone(int reason) { return reason == ENOENT || reason == ENOTDIR || reason == ELOOP; }

}  // namespace

Watcher::Watcher(FileCallContext& context, const methods::WatchParams& params)
    : context_(context),
      path_(context.absolute(params.path, "path")),
      given_path_(params.path.str()),
      is_recursive_(params.recursive.value_or(false)),
      watches_(path_) {
  context.reserve_up_to(watcher_bytes);
  top_ = stat_of(open_judging_links(context, path_, O_PATH), path_);
  for (std::string* path : {&path_, &given_path_}) {
    while (path->size() > 1 && path->ends_with('/')) path->pop_back();
  }

  // The parent tells of a file that is replaced, and of a directory that is removed while some
  // process is in it. Neither would say so itself.
  const ResolvedPath place(context, path_, {.follows_last = true, .is_for_reading = true});
  const bool is_directory = S_ISDIR(top_.st_mode);
  if (name_in_parent_ = place.name(); name_in_parent_ != ".") {
    const Fd parent = open_resolving(place.directory(), ".", O_PATH);
    if (!parent) throw_errno("watch", path_);
    parent_watch_ = watches_.add(
        parent, is_directory ? removal_events | IN_MOVED_TO | IN_MOVE_SELF : all_changes);
  }
  if (is_directory) traverse("", Traversal::silent);
  while (continue_traversal()) context.throw_if_cancelled();
  if (!has_ended_ && (is_directory ? top_watch_ : parent_watch_) < 0) {
    throw Error::from_errno(EACCES, "watch " + path_);
  }
}

std::string Watcher::advance() {
  is_idle_ = false;
  for (std::size_t step = 0; step < batch_steps && lines_.size() < batch_bytes; ++step) {
    // A survey ends before the next event is looked at, which may be about what it finds.
    if (has_ended_) break;
    if (continue_traversal()) continue;
    const auto event = watches_.next_event();
    is_idle_ = !event;
    if (is_idle_) break;
    on_event(*event);
  }
  // The path may have changed further up, or at a link, where no watch would tell.
  if (is_idle_ && S_ISDIR(top_.st_mode)) open_top();
  last_line_ = 0;
  return std::exchange(lines_, {});
}

void Watcher::traverse(std::string directory, Traversal kind) {
  traversal_ = kind;
  unvisited_bytes_ += sizeof(std::string) + directory.size();
  context_.reserve_up_to(watcher_bytes + watches_.bytes() + unvisited_bytes_);
  unvisited_.push_back(std::move(directory));
}

/// Takes one step, or gives false if there is none to take.
bool Watcher::continue_traversal() {
  if (reader_) {
    const auto name = reader_->next();
    if (!name) reader_.reset();
    if (!name || AtomicFile::is_temporary_name(*name)) return true;
    std::string path = join_path(being_read_, *name);
    if (traversal_ == Traversal::reporting) report_event(FileEventKind::created, path);
    if (reader_->is_directory()) traverse(std::move(path), traversal_);
  } else if (!unvisited_.empty()) {
    being_read_ = std::move(unvisited_.back());
    unvisited_.pop_back();
    unvisited_bytes_ -= sizeof(std::string) + being_read_.size();
    visit(being_read_);
  } else if (std::exchange(traversal_, Traversal::silent) == Traversal::after_overflow) {
    // Only now, so that a caller who then looks at the tree misses nothing more.
    report_event(FileEventKind::overflow, "");
  } else {
    return false;
  }
  return true;
}

/// The watch comes first and the reading second, so a name is seen by one or both.
void Watcher::visit(const std::string& directory) {
  Fd fd = open(directory, O_RDONLY | O_DIRECTORY);
  const int watch = fd ? watches_.add(fd, all_changes) : -1;
  if (directory.empty()) top_watch_ = watch;
  const bool is_mounted_again =
      !directory.empty() && (watch == top_watch_ || watch == parent_watch_);
  if (watch < 0 || is_mounted_again) return;
  watches_.remember(watch, directory);
  if (is_recursive_) reader_.emplace(std::move(fd), join_path(path_, directory));
}

/// Ends the watch, and gives nothing, if the path no longer leads there.
Fd Watcher::open_top() {
  Fd top = context_.try_open(path_, O_PATH);
  if (!top && !is_gone(errno)) throw_errno("watch", path_);
  if (top && is_same_file(stat_of(top, path_), top_)) return top;
  end();
  return {};
}

/// Gives nothing where it is gone, or out of the user's reach.
Fd Watcher::open(const std::string& path, int flags) {
  const Fd top = open_top();
  if (!top) return {};
  Fd fd = open_resolving(top.get(), "./" + path, flags, RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS);
  if (fd || is_gone(errno)) return fd;
  if (errno != EACCES) throw_errno("watch all of", path_);
  has_unwatched_directories_ = true;
  return {};
}

bool Watcher::exists(const std::string& path) {
  return static_cast<bool>(open(path, O_PATH | O_NOFOLLOW));
}

void Watcher::on_event(const WatchSet::Event& event) {
  const bool is_last = (event.mask & IN_IGNORED) != 0;
  const std::string* directory = watches_.path_of(event.watch);
  const bool is_lost_mount =
      (event.mask & IN_UNMOUNT) != 0 && directory != nullptr && !directory->empty();
  if ((event.mask & IN_Q_OVERFLOW) != 0 || is_lost_mount) {
    on_overflow();
  } else if ((event.mask & IN_MOVED_FROM) != 0 && AtomicFile::is_temporary_name(event.name)) {
    rename_cookies_.push_back(event.cookie);
  } else if (event.watch == parent_watch_) {
    on_own_name(event);
  } else if (event.watch == top_watch_ &&
             (event.mask & (IN_IGNORED | IN_MOVE_SELF | IN_UNMOUNT)) != 0) {
    end();
  } else if (directory == nullptr || is_last) {
    watches_.remove(event.watch);
  } else {
    on_change(event, std::string(*directory));
  }
}

void Watcher::on_own_name(const WatchSet::Event& event) {
  const bool is_own = event.name == name_in_parent_;
  const bool is_directory = S_ISDIR(top_.st_mode);
  if ((event.mask & (IN_IGNORED | IN_MOVE_SELF)) != 0 ||
      (is_own && (is_directory || (event.mask & removal_events) != 0))) {
    end();
  } else if (is_own) {
    report_event(FileEventKind::modified, "");
  }
}

void Watcher::on_change(const WatchSet::Event& event, const std::string& directory) {
  // A directory's own events also come by name from its parent, unless it is the top.
  if (event.name.empty() ? !directory.empty() : is_about_temporary_file(event, directory)) return;
  std::string path = join_path(directory, event.name);
  report_event(kind_of(event), path);
  // Where two names are exchanged, one is said to leave after the other has taken its place.
  const bool is_back = (event.mask & IN_MOVED_FROM) != 0 && exists(path);
  if (is_back) report_event(FileEventKind::created, path);
  if (!is_recursive_) return;

  const bool is_directory = (event.mask & IN_ISDIR) != 0;
  if (is_directory && (event.mask & removal_events) != 0) watches_.remove_tree(path);
  if (is_back || (is_directory && (event.mask & arrivals) != 0)) {
    traverse(std::move(path), Traversal::reporting);
  } else if (is_directory && (event.mask & edits) != 0 &&
             has_unwatched_directories_) {  // Readable now?
    const Traversal kind = watches_.has(path) ? Traversal::silent : Traversal::reporting;
    traverse(std::move(path), kind);
  }
}

/// Directories may have come, gone or moved unseen, so all are looked for again.
void Watcher::on_overflow() {
  if (S_ISDIR(top_.st_mode)) {
    watches_.forget_all();
    traverse("", Traversal::after_overflow);
    return;
  }
  report_event(FileEventKind::overflow, "");
  if (context_.try_open(path_, O_PATH)) return;
  if (!is_gone(errno)) throw_errno("watch", path_);
  end();
}

/// The kernel calls a file without a name `#` and its inode's number.
bool Watcher::is_about_temporary_file(const WatchSet::Event& event, const std::string& directory) {
  const std::string& name = event.name;
  if (AtomicFile::is_temporary_name(name)) return true;
  if ((event.mask & edits) == 0 || !name.starts_with('#') ||
      name.find_first_not_of("0123456789", 1) != std::string::npos) {
    return false;
  }
  return !exists(join_path(directory, name));
}

FileEventKind Watcher::kind_of(const WatchSet::Event& event) const {
  // The agent renames its temporary file only where that replaces a file.
  const bool is_replaced =
      (event.mask & IN_MOVED_TO) != 0 && std::ranges::count(rename_cookies_, event.cookie) > 0;
  if ((event.mask & arrivals) != 0 && !is_replaced) return FileEventKind::created;
  return (event.mask & removal_events) != 0 ? FileEventKind::removed : FileEventKind::modified;
}

void Watcher::report_event(FileEventKind kind, const std::string& path) {
  if (has_ended_) return;
  const FileEvent event{kind, join_path(given_path_, path)};
  const std::string line = json::serialize(to_json(event)) + '\n';
  if (std::string_view(lines_).substr(last_line_) == line) return;
  last_line_ = lines_.size();
  lines_ += line;
}

void Watcher::end() {
  report_event(FileEventKind::removed, "");
  has_ended_ = true;
}

}  // namespace bellhop::agent::fs
