#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace bellhop {

/// A piece of a stream. Like a pipe, a stream keeps the order of bytes but not the cuts.
struct Chunk {
  std::string channel;
  std::string bytes;
  std::optional<std::uint64_t> offset;  ///< Within the channel, where the method gives one.
};

}  // namespace bellhop
