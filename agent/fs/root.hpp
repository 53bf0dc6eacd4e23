#pragma once

#include "os/fd.hpp"

#include <cstdint>
#include <string>

namespace bellhop::agent::fs {

/// The directory that file calls see as `/`, from `--root`. The kernel resolves paths inside it, so
/// neither `..` nor a link leads out, even if other processes rename things meanwhile.
class Root {
 public:
  explicit Root(const std::string& directory);

  /// Takes over the `directory()` of the agent before an update, even if it has since been renamed.
  explicit Root(Fd directory) : directory_(std::move(directory)) {}

  const Fd& directory() const { return directory_; }
  /// False if the root is the real `/`, where paths resolve as they do for any process.
  bool confines() const { return static_cast<bool>(directory_); }

  /// Opens `path` with `openat2` and its `RESOLVE_` flags. On failure it gives an empty descriptor,
  /// with `errno` set.
  Fd try_open(const std::string& path, int flags, std::uint64_t resolve = 0) const;

 private:
  Fd directory_;
};

}  // namespace bellhop::agent::fs
