#pragma once

#include "boot/fstab.hpp"
#include "runtime/warnings.hpp"

namespace bellhop::agent::boot {

bool is_mount_point(const std::string& path);

/// Finds the device and its type, loads the module, creates the directory, and mounts. A device
/// that cannot be written is mounted read-only.
void mount_file_system(const MountRequest& request);

/// Mounts what /etc/fstab lists, and turns its swap on. Throws if a line without `nofail` fails.
void mount_fstab(Warnings& warnings);

}  // namespace bellhop::agent::boot
