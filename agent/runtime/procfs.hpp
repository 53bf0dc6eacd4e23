#pragma once

#include "os/fd.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bellhop::agent {

inline constexpr std::size_t default_proc_bytes = 64 << 10;

/// The first 64 KiB of a file under /proc, less its last newline; empty if it cannot be read. Such
/// a file never blocks, so the event loop may read it.
std::string read_proc_file(const std::string& path);

/// The same, from a /proc, a /sys or a cgroup that is open.
std::string read_proc_file(const Fd& proc, const std::string& name,
                           std::size_t maximum = default_proc_bytes);

/// The names in a directory of /proc or /sys, sorted; none if it cannot be read.
std::vector<std::string> list_proc_directory(const std::string& path);

/// The number after the word `name` in the text of such a file.
std::optional<std::uint64_t> figure_in(std::string_view text, std::string_view name);

/// The value of `name` in the text of a device's `uevent` file; empty if it has none.
std::string uevent_value(std::string_view text, std::string_view name);

/// A /proc or /sys of this process's own, which needs no directory and which nobody can unmount.
/// Without the right to mount, it is the usual one.
Fd open_private_proc();
Fd open_private_sysfs();

/// Where a link under /proc leads; empty if it cannot be read.
std::string read_proc_link(const std::string& path);

inline std::optional<std::uint64_t> machine_oom_kills() {
  return figure_in(read_proc_file("/proc/vmstat"), "oom_kill");
}

/// In bytes. It changes as memory is plugged in, or a balloon takes some.
std::uint64_t total_memory();

inline std::string boot_id() { return read_proc_file("/proc/sys/kernel/random/boot_id"); }

}  // namespace bellhop::agent
