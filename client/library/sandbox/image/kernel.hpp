#pragma once

#include "library/sandbox/host/programs.hpp"

namespace bellhop::sandbox {

/// A kernel as a VMM loads it.
struct Kernel {
  std::string release;
  std::optional<Path> modules;  ///< Without any, its drivers must be built in.
};

/// The newest kernel that is installed here with its modules, and that this user may read.
std::optional<Path> find_installed_kernel();

/// Debian's cloud kernel, which apt fetches once into `cache`.
Path fetch_debian_kernel(const Path& cache, const ToolRunner& tools);

/// Writes the kernel in `file` to `output`, uncompressed, since Firecracker takes no other.
Kernel unpack_kernel(const Path& file, const Path& output, const ToolRunner& tools);

}  // namespace bellhop::sandbox
