#pragma once

#include "os/fd.hpp"
#include "support/time.hpp"

#include <string>
#include <string_view>

namespace bellhop::agent::boot {

/// Whether `source` names a block device, and not a directory, a file or the tag of a share.
bool names_block_device(std::string_view source);

/// The path of the device that `source` names: a path under /dev, or `LABEL=`, `UUID=`,
/// `PARTLABEL=` or `PARTUUID=` and a value. It waits up to `max_wait` for it to appear, and throws
/// if there is then no such device, or more than one.
std::string find_block_device(std::string_view source, Duration max_wait);

/// A loop device, which goes once this object and every mount of it have.
struct LoopDevice {
  LoopDevice(const std::string& file, bool is_read_only);

  std::string path;
  Fd descriptor;
};

}  // namespace bellhop::agent::boot
