#pragma once

#include "os/fd.hpp"

#include <bellhop/error.hpp>

#include <sys/stat.h>

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

/// Small steps on open files, for both sides. Each can block. `path` is only for errors.
namespace bellhop {

/// `openat2`, with its `RESOLVE_` flags. Gives an empty descriptor, with `errno` set, if it fails.
Fd open_resolving(int directory, const std::string& path, int flags, std::uint64_t resolve = 0);

struct stat stat_of(const Fd& file, std::string_view path);

/// Follows no link. Gives nothing if there is no such name.
std::optional<struct stat> stat_at(int directory, const char* name, std::string_view path);

inline bool is_same_file(const struct stat& one, const struct stat& other) {
  return one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

/// Throws unless it is a regular file. A FIFO could block for ever, and a device could do anything.
void require_regular(const struct stat& file, std::string_view action, std::string_view path);

/// Of a link that was opened with `O_PATH`. Some under /proc cannot be read.
std::optional<std::string> read_link(const Fd& link);

/// `size` bytes, or fewer at the end of the file.
std::string read_at(const Fd& file, std::uint64_t offset, std::size_t size, std::string_view path);

/// Writes all of `bytes` at `offset`. What lies between the end of the file and there is a hole.
void write_at(const Fd& file, std::uint64_t offset, std::string_view bytes, std::string_view path);

/// Cuts a file off, or ends it with a hole.
void set_size(const Fd& file, std::uint64_t size, std::string_view path);

/// Opens what has this name and `mode`, to read or change its metadata. It follows no link. What
/// is not safe to open or may not be read gets an `O_PATH` descriptor, which serves only with
/// /proc. Gives an empty descriptor, with `errno` set, if it fails.
Fd open_for_metadata(int directory, const char* name, mode_t mode);

/// `fchmod` that also takes an `O_PATH` descriptor. The first gives false, with `errno` set, if it
/// fails.
bool try_set_mode(const Fd& file, mode_t mode);
void set_mode(const Fd& file, mode_t mode, std::string_view path);

/// For `futimens` and `utimensat`, to set only the time of modification.
std::array<timespec, 2> modified_at(std::int64_t nanoseconds);

/// Whether it is on one of these kinds of file system, which <linux/magic.h> numbers.
bool is_on(int fd, std::initializer_list<std::uint32_t> kinds);

/// Whether it is on one of the kernel's own file systems, whose files have no true size and cannot
/// be replaced.
bool is_pseudo(int fd);

/// Ask each time, since /proc can be unmounted.
bool has_proc();

/// The error for a step that has failed for want of /proc. Its ENOENT would blame the file.
Error needs_proc(std::string_view action, std::string_view path);

/// For the calls that take no descriptor. It needs /proc.
std::string path_through_proc(const Fd& file);

}  // namespace bellhop
