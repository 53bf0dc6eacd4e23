#pragma once

#include "fs/resolved_path.hpp"

#include <tuple>

namespace bellhop::agent::fs {

/// Locks one directory entry, so that two calls cannot change it at once.
class PathLock {
 public:
  /// Waits for the lock, or throws `busy` if its holder seems stuck. It also throws if the call is
  /// over by then, so that a cancelled change never follows a later one. `path` is for errors.
  PathLock(const FileCallContext& context, const ResolvedPath& place, std::string_view path);
  PathLock(const PathLock&) = delete;
  PathLock& operator=(const PathLock&) = delete;
  ~PathLock();

 private:
  struct Holders;
  static Holders& holders();

  using Key = std::tuple<dev_t, ino_t, std::string>;
  Key key_;
};

}  // namespace bellhop::agent::fs
