#pragma once

#include "methods/update.hpp"
#include "os/atomic_file.hpp"
#include "support/content_check.hpp"

#include <sys/stat.h>

#include <filesystem>

namespace bellhop::agent::update {

/// A new agent binary that is being received, until it replaces the file of the running one. Unless
/// it is installed, it leaves nothing behind. Every step can block, the destructor too.
class StagedBinary {
 public:
  /// Throws at once if the agent's file cannot be replaced, or another user could swap it.
  explicit StagedBinary(const methods::UpdateParams& params);
  StagedBinary(const StagedBinary&) = delete;
  StagedBinary& operator=(const StagedBinary&) = delete;
  ~StagedBinary();

  void add(std::string_view bytes);

  /// Checks the bytes that were received, and gives a path by which the binary can be run.
  std::string stage();

  /// Replaces the agent's file, and gives its path.
  std::string install();

 private:
  const methods::UpdateParams& params_;
  std::filesystem::path path_;
  std::filesystem::path staged_;  // While it has that name.
  Fd directory_;
  struct stat old_{};
  std::optional<AtomicFile> new_file_;
  Fd staged_lock_;
  ContentCheck check_;
};

/// Removes the new binaries that agents left beside this one when they were killed. It can block.
void remove_abandoned_binaries();

}  // namespace bellhop::agent::update
