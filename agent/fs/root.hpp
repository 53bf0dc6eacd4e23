#pragma once

#include "os/fd.hpp"

#include <cstdint>
#include <string>

namespace bellhop::agent::fs {

/// The directory that file calls see as `/`. The kernel resolves paths inside it, so neither `..`
/// nor a link leads out, however the workload moves things meanwhile.
class Root {
 public:
  explicit Root(const std::string& directory);

  /// Takes over the `directory()` of an earlier agent, even if it has since been renamed.
  explicit Root(Fd directory) : directory_(std::move(directory)) {}

  const Fd& directory() const { return directory_; }
  bool confines() const { return static_cast<bool>(directory_); }

  /// As `open_resolving`.
  Fd try_open(const std::string& path, int flags, std::uint64_t resolve = 0) const;

 private:
  Fd directory_;
};

}  // namespace bellhop::agent::fs
