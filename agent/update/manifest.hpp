#pragma once

#include "os/atomic_file.hpp"

#include <optional>
#include <string>

namespace bellhop::agent::update {

/// Rewrites the build manifest during an update. That is the file bellhop-agent.sha256, against
/// which `status` checks the running binary. Every step can block.
class NewManifest {
 public:
  /// Writes a temporary copy of the manifest in which `sha256`, the new binary's hash, replaces
  /// that of the running binary at `exe_path`. It writes nothing if there is no readable manifest,
  /// or if the manifest already lists `sha256`.
  NewManifest(const std::string& exe_path, const std::string& sha256);

  /// Renames the copy into place, if one was written.
  void publish();

 private:
  Fd directory_;
  std::string name_;
  std::optional<AtomicFile> new_file_;
};

}  // namespace bellhop::agent::update
