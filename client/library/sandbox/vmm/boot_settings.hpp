#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace bellhop::sandbox {

/// A guest's hardware, and its kernel's command line.
struct BootSettings {
  std::uint64_t memory_mib = 0;
  std::uint32_t cpus = 0;
  std::optional<std::string> tap;

  /// The guest writes to the image itself, and has no disk of its own.
  bool is_for_set_up = false;

  /// The end of the command line. Each VMM puts its own words before it.
  std::string kernel_words;
};

}  // namespace bellhop::sandbox
