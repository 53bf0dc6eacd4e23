#pragma once

#include "library/sandbox/host/files.hpp"

namespace bellhop::monitor {

/// The file that holds the end of a VM's console: at least the last 64 KiB, and at most twice that.
class ConsoleLog {
 public:
  ConsoleLog();

  /// A full disk is no reason to end a sandbox, so this does not throw.
  void append(std::string_view bytes);

  /// The kernel's own line, if the guest has panicked.
  std::optional<std::string> find_panic() const;

  /// Whether the kernel has just said so. A VMM does not end when its guest halts, which under
  /// Firecracker is also what powering off does.
  bool has_halted() const;

 private:
  Fd file_;
  std::string text_;  // What the file holds.
};

}  // namespace bellhop::monitor
