#pragma once

#include <string>

namespace bellhop::agent {

/// The first 64 KiB of a file under /proc, less its last newline; empty if it cannot be read. Such
/// a file never blocks, so the event loop may read it.
std::string read_proc_file(const std::string& path);

/// Where a link under /proc leads; empty if it cannot be read.
std::string read_proc_link(const std::string& path);

inline std::string boot_id() { return read_proc_file("/proc/sys/kernel/random/boot_id"); }

}  // namespace bellhop::agent
