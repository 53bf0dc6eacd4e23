#pragma once

#include "fs/file_call_context.hpp"

#include <map>

namespace bellhop::agent::fs {

/// An inotify instance, and which directory each of its watches is on.
class WatchSet {
 public:
  struct Event {
    int watch = -1;
    std::uint32_t mask = 0;
    std::uint32_t cookie = 0;
    std::string name;
  };

  /// `subject` is for errors.
  explicit WatchSet(std::string subject);

  int fd() const { return inotify_.get(); }

  /// Gives the watch's number, or -1 if the user may not read the directory.
  int add(const Fd& directory, std::uint32_t mask);

  /// Notes where a watch is, in place of whatever was known of that watch or that path.
  void remember(int watch, const std::string& path);

  const std::string* path_of(int watch) const;
  bool has(const std::string& path) const { return by_path_.contains(path); }

  /// Stops watching a directory and all below it.
  void remove_tree(const std::string& path);
  void remove(int watch);

  /// The watches stay, and those that are not remembered again can be removed as they fire.
  void forget_all();

  /// Gives nothing if none is waiting.
  std::optional<Event> next_event();

  std::size_t bytes() const { return bytes_; }

 private:
  void forget(int watch);

  std::string subject_;
  Fd inotify_;
  std::map<int, std::string> by_number_;
  std::map<std::string_view, int, std::less<>> by_path_;  // Its keys point into the other.
  std::size_t bytes_ = 0;
  std::string buffer_;
  std::string_view unread_;
};

}  // namespace bellhop::agent::fs
