#pragma once

#include "os/fd.hpp"

#include <cstdint>
#include <functional>
#include <string_view>

/// Tells the data of a regular file from its holes. Each of these can block, and moves the
/// descriptor's position. `path` is for errors.
namespace bellhop {

/// A range of a file.
struct Extent {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

/// The first data in `range`, widened to whole blocks within it. If the rest is a hole, or is past
/// the end of the file, the result is empty and begins at the end of `range`.
Extent next_data(const Fd& file, Extent range, std::string_view path);

/// Whether there is a hole in the first `size` bytes.
bool has_holes(const Fd& file, std::uint64_t size, std::string_view path);

using OnData = std::function<void(std::uint64_t offset, std::string_view bytes)>;

/// Reads the data in `range` piece by piece, and passes over its holes. It stops early at the end
/// of the file.
void read_data(const Fd& file, Extent range, std::string_view path, const OnData& on_data);

}  // namespace bellhop
