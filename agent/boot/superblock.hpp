#pragma once

#include "os/fd.hpp"

#include <optional>
#include <string>

/// Reads what a disk says of itself, as blkid does.

namespace bellhop::agent::boot {

struct Superblock {
  std::string type;  ///< As `mount` takes it, or "swap".
  std::string label;
  std::string uuid;  ///< In lower case.
};

/// Nothing if the disk, or the file, holds no file system of a known type.
std::optional<Superblock> read_superblock(const Fd& disk);

/// The PARTUUID of a partition, counted from 1, in lower case. Empty if the disk has no table.
std::string read_partition_uuid(const Fd& disk, unsigned number, unsigned sector_bytes);

}  // namespace bellhop::agent::boot
