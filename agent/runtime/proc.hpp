#pragma once

#include "support/fd.hpp"

#include <string>

namespace bellhop::agent {

/// The first 64 KiB of a file under /proc, less its last newline; empty if it cannot be read. Such
/// a file never blocks, so the event loop may read it.
std::string read_proc_file(const std::string& path);

/// The same, from a /proc that is open.
std::string read_proc_file(const Fd& proc, const std::string& name);

/// A /proc of this process's own, which needs no directory and which nobody can unmount. Without
/// the right to mount, it is the usual one.
Fd open_private_proc();

/// Where a link under /proc leads; empty if it cannot be read.
std::string read_proc_link(const std::string& path);

inline std::string boot_id() { return read_proc_file("/proc/sys/kernel/random/boot_id"); }

}  // namespace bellhop::agent
