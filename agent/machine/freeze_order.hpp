#pragma once

#include "os/fd.hpp"

#include <string>
#include <vector>

namespace bellhop::agent::machine {

// FIFREEZE and FITHAW. Their header, linux/fs.h, conflicts with sys/mount.h in some versions of
// glibc. Each call gives false, with the reason in `errno`.
bool freeze_file_system(const Fd& top);
bool thaw_file_system(const Fd& top);

/// A writable file system on a block device.
struct DiskFileSystem {
  std::string path;
  Fd top;  ///< Empty if other mounts cover every mount of it.
};

/// Each such file system once, in the order in which to freeze them. It can block.
///
/// Freezing one on a loop device writes to the file behind it, and would wait for ever if that
/// file's own file system were already frozen. So the former comes first.
std::vector<DiskFileSystem> list_in_freeze_order();

}  // namespace bellhop::agent::machine
