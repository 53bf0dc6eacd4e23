#pragma once

#include "fs/resolved_path.hpp"

#include <tuple>

namespace bellhop::agent::fs {

/// The sole right, among the agent's threads, to change what a place holds.
class PathLock {
 public:
  /// Waits for its holder, or throws `busy` if that seems stuck. It also throws if the call is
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
