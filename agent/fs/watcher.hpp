#pragma once

#include "fs/watch_set.hpp"
#include "os/directory.hpp"

#include <bellhop/methods/fs.hpp>

#include <boost/circular_buffer.hpp>

#include <sys/stat.h>

namespace bellhop::agent::fs {

/// Turns what happens to a file, a directory or a tree into the lines of `fs.watch`.
///
/// It keeps no directory open while it waits, since that would keep a mount busy. Paths in here are
/// relative to the watched one.
class Watcher {
 public:
  /// Returns once every watch is set.
  Watcher(FileCallContext& context, const methods::WatchParams& params);

  /// A descriptor that becomes readable when there are more events.
  int fd() const { return watches_.fd(); }

  /// Does a bounded amount of work, and gives the lines that came of it.
  std::string advance();

  bool is_idle() const { return is_idle_; }
  bool has_ended() const { return has_ended_; }

 private:
  /// Which events to report for the names that are found when a directory is read.
  enum class Traversal : std::uint8_t { silent, reporting, after_overflow };

  void traverse(std::string directory, Traversal kind);
  bool continue_traversal();
  void visit(const std::string& directory);
  Fd open_top();
  Fd open(const std::string& path, int flags);
  bool exists(const std::string& path);

  void on_event(const WatchSet::Event& event);
  void on_own_name(const WatchSet::Event& event);
  void on_change(const WatchSet::Event& event, const std::string& directory);
  void on_overflow();
  bool is_about_temporary_file(const WatchSet::Event& event, const std::string& directory);
  FileEventKind kind_of(const WatchSet::Event& event) const;

  void report_event(FileEventKind kind, const std::string& path);
  void end();

  FileCallContext& context_;
  std::string path_;
  std::string given_path_;  // For events. It may be relative.
  bool is_recursive_;
  WatchSet watches_;

  struct stat top_{};
  int top_watch_ = -1;
  int parent_watch_ = -1;
  std::string name_in_parent_;

  Traversal traversal_ = Traversal::silent;
  std::vector<std::string> unvisited_;
  std::size_t unvisited_bytes_ = 0;
  std::optional<DirectoryReader> reader_;
  std::string being_read_;
  bool has_unwatched_directories_ = false;

  boost::circular_buffer<std::uint32_t> rename_cookies_{16};  // Several threads rename at once.
  std::string lines_;
  std::size_t last_line_ = 0;
  bool is_idle_ = false;
  bool has_ended_ = false;
};

}  // namespace bellhop::agent::fs
