#pragma once

#include "support/fd.hpp"

#include <string>

namespace bellhop::agent::fs {

/// The directory that file calls see as `/`. The kernel resolves paths inside it, so neither `..`
/// nor a link leads out, however the workload moves things meanwhile.
class Root {
 public:
  explicit Root(const std::string& directory);

  /// Gives an empty descriptor, with `errno` set, if it fails.
  Fd try_open(const std::string& path, int flags) const;

  /// Throws an error that names `path`.
  Fd open(const std::string& path, int flags) const;

 private:
  Fd directory_;  // Empty where nothing is confined.
};

}  // namespace bellhop::agent::fs
