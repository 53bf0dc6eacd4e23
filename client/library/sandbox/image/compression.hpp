#pragma once

#include "library/sandbox/host/programs.hpp"

namespace bellhop::sandbox {

inline constexpr std::string_view gzip_magic = "\x1F\x8B";

/// Undoes gzip, lz4, xz or zstd, with that program. Any other bytes are given back as they are.
std::string decompressed(std::string_view bytes, std::size_t maximum, const ToolRunner& tools);

}  // namespace bellhop::sandbox
