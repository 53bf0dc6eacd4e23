#pragma once

#include "methods/fs.hpp"
#include "os/fd.hpp"

#include <sys/stat.h>

/// Entries for this machine's own files. These can block. `path` is only for errors.
namespace bellhop {

FileEntry entry_of(const Fd& file, std::string_view path);

/// Follows no link. Gives nothing if there is no such name. With `details`, the entry has those
/// too.
std::optional<methods::ListEntry> entry_at(int directory, std::string name,
                                           std::optional<methods::XattrSet> details,
                                           std::string_view directory_path);

/// Without the target of a link.
FileEntry entry_of(const struct stat& status);

/// Whether the file's time is before 1678 or after 2262, so that `mtime_ns` is only the nearest.
bool has_clamped_time(const FileEntry& entry);

}  // namespace bellhop
