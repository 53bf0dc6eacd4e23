#pragma once

#include "boot/fstab.hpp"
#include "runtime/warnings.hpp"

namespace bellhop::agent::boot {

bool is_mount_point(const std::string& path);

/// The flags that restrict the mount at `path`, such as `MS_NOSUID`. A remount clears any that it
/// does not repeat.
unsigned long restrictions_of(const std::string& path);

/// Finds the device and its type, loads the module, creates the directory, and mounts. A device
/// that cannot be written is mounted read-only.
void mount_file_system(const MountRequest& request);

/// The lines of /etc/fstab that a boot acts on; none if there is no such file.
std::vector<MountRequest> read_fstab();

/// Mounts each line's file system, or turns on its swap space. A failure throws for a file system
/// without `nofail`, and is otherwise added to `warnings`.
void mount_fstab(const std::vector<MountRequest>& lines, Warnings& warnings);

}  // namespace bellhop::agent::boot
