#pragma once

#include "harness/program.hpp"

namespace bellhop::test {

/// A scan that has been read to its end.
struct Scanned {
  Scanned(Loop& loop, Scan scan);
  Scanned(Loop& loop, const Agent& agent, const ScanOptions& options = ScanOptions())
      : Scanned(loop, loop.wait(agent.scan(options))) {}

  /// What a check found, sorted by subject: "high /tmp/sh, low /usr/bin/su".
  std::string found(std::string_view check) const;

  /// The sentence of the first finding about `subject`.
  std::string message(std::string_view subject) const;

  /// "complete", or the state and the reason.
  std::string state(std::string_view stage) const;

  std::vector<Finding> findings;
  std::vector<ScanStage> stages;
  ScanSummary summary;
};

/// An agent, and a small image with nothing to find in it.
struct Scans : RunningAgent {
  explicit Scans(const Words& flags = {});

  /// Makes the missing directories above it, with mode 0755, as the next three do.
  void make_way_to(const std::string& path) const;
  void plant(const std::string& path, std::string_view bytes, mode_t mode = 0644) const;
  void make_directory(const std::string& path, mode_t mode = 0755) const;
  void link(const std::string& path, const std::string& target) const;
  void give(const std::string& path, uid_t uid, gid_t gid) const;

  ScanOptions options() const { return ScanOptions().root(image.path()); }
  Scanned scan() { return {loop, agent, options()}; }
  std::string found(std::string_view check) { return scan().found(check); }

  /// The report of a plain `scan`.
  std::string lines(json::object more = {});

  Folder image;
};

/// The text of a key that guards nothing.
const std::string& sample_key();

}  // namespace bellhop::test
