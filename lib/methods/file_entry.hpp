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

}  // namespace bellhop
