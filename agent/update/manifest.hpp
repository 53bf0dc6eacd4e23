#pragma once

#include "os/atomic_file.hpp"

#include <optional>
#include <string>

namespace bellhop::agent::update {

/// The updated build manifest for a new binary, held until that is installed. Every step can block.
class NewManifest {
 public:
  /// Writes it to a temporary file. It writes nothing if the binary at `exe_path` has no readable
  /// manifest, or if that already lists `sha256`.
  NewManifest(const std::string& exe_path, const std::string& sha256);

  void publish();

 private:
  Fd directory_;
  std::string name_;
  std::optional<AtomicFile> new_file_;
};

}  // namespace bellhop::agent::update
