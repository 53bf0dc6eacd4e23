#pragma once

#include "library/sandbox/host/files.hpp"

namespace bellhop::sandbox {

/// A directory with a random name, and a lock on it. Whatever uses the directory holds a shared
/// lock, and whatever removes it holds the exclusive one. The kernel drops a lock however its
/// holders end, so a directory with no lock has no process, and no pid is ever stored.
///
/// The lock is on the file NAME.lock beside the directory, which is made first and removed last.
/// A child that inherits its descriptor holds the lock too.
class LockedDirectory {
 public:
  /// A new directory in `parent`, with a shared lock.
  static LockedDirectory create(const Path& parent);

  /// Takes no lock yet. Gives nothing if it does not exist.
  static std::optional<LockedDirectory> open(const Path& path);

  /// The names of those in `parent`.
  static Words list(const Path& parent);
  static bool is_name(std::string_view name);

  /// For a child that has inherited `lock`.
  LockedDirectory(Path path, Fd lock) : path_(std::move(path)), lock_(std::move(lock)) {}

  const Path& path() const { return path_; }
  std::string name() const { return path_.filename(); }
  int descriptor() const { return lock_.get(); }

  /// Whether another holder has a shared lock. Asking takes no lock.
  bool is_in_use() const;

  /// Gives false if the directory is being removed, or has been.
  bool try_lock_shared();

  /// Gives false while another holder has any lock.
  bool try_lock_exclusive();

  /// The caller has the exclusive lock, or knows that every other user has ended.
  void remove() const;

 private:
  bool try_lock(short type);

  Path path_;
  Fd lock_;
};

}  // namespace bellhop::sandbox
