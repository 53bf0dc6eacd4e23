#pragma once

#include "runtime/kernel_command_line.hpp"
#include "runtime/warnings.hpp"

/// The steps of a boot that change the root file system, or make a part of it writable. Each throws
/// if it fails.

namespace bellhop::agent::boot {

/// Whether the agent runs in an initramfs, and `root=` names another root.
bool must_leave_initramfs(const KernelCommandLine& command_line);

/// Mounts `root=` and makes it the root. It is read-only, since an overlay may be laid over it.
void leave_initramfs(const KernelCommandLine& command_line, Warnings& warnings);

void make_root_writable(const KernelCommandLine& command_line);

/// Makes the root an overlay whose changes go to `store`, which is "tmpfs" or names a device.
void overlay_root(const std::string& store, Warnings& warnings);

/// If /etc is read-only and lacks a file that the agent may have to write, lays an overlay in
/// memory over it. That stays read-only there, and the agent writes through
/// `machine::writable_etc`.
void overlay_read_only_etc();

/// Mounts a tmpfs on /tmp, if that is a part of a read-only root.
void make_tmp_writable();

}  // namespace bellhop::agent::boot
