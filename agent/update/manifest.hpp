#pragma once

#include "os/atomic_file.hpp"

#include <optional>
#include <string>

namespace bellhop::agent::update {

/// The build manifest as it is to be once a new binary is installed. Every step can block.
class NewManifest {
 public:
  /// Writes it, unseen. There is none to write if the binary at `exe_path` has no manifest that can
  /// be read, or one that lists `sha256` already.
  NewManifest(const std::string& exe_path, const std::string& sha256);

  void publish();

 private:
  Fd directory_;
  std::string name_;
  std::optional<AtomicFile> new_file_;
};

}  // namespace bellhop::agent::update
