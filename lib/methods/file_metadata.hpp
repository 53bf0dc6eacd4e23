#pragma once

#include "methods/fs.hpp"
#include "os/fd.hpp"

#include <sys/stat.h>

/// Reads and sets what a copy keeps of a file besides its contents, on either side. Each of these
/// can block, and takes a descriptor as `open_for_metadata` gives it. `path` is for errors.
namespace bellhop {

/// The most that the extended attributes of one file may take in a copy, with their names.
inline constexpr std::size_t max_xattr_bytes = 128 << 10;

/// Whether `name` is in `set`, and the file's own to lose. A security label is not: the machine
/// gives one to each file, and lets nobody remove it.
bool is_removable_xattr(std::string_view name, methods::XattrSet set);

/// Whether it has too few blocks for its size, as it also has on a file system that compresses.
inline bool may_have_holes(const struct stat& status) {
  return S_ISREG(status.st_mode) && status.st_blocks * S_BLKSIZE < status.st_size;
}

/// Gives null if the file has none. With `XattrSet::user` it also gives access lists, capabilities
/// and `trusted.*`, so that a copy which leaves those out can say so. `file` may be empty if it is
/// known to have neither attributes nor holes.
std::shared_ptr<methods::FileDetails> details_of(const Fd& file, const struct stat& status,
                                                 methods::XattrSet set, std::string_view path);

/// About the memory that they take.
std::size_t memory_of(const methods::FileDetails& details);

/// Gives a file its owner and extended attributes, and returns what was refused. The caller is to
/// set `mode` afterwards. If the owner is refused, it takes the set-id bits out of that.
methods::Refusals preserve(const Fd& file, const methods::Preserve& wanted,
                           std::optional<std::uint32_t>& mode, std::string_view path);

/// Makes the changes of `fs.set`, but for `owner` and `recursive`, to the open `file`, which has
/// this name.
methods::Refusals set_metadata(const Fd& file, int directory, const char* name,
                               const methods::SetParams& change, std::string_view path);

/// Makes a special file with mode 0600, in one step that replaces anything but a directory.
void publish_special_file(const methods::SpecialFile& special, int directory,
                          const std::string& name, std::string_view path);

}  // namespace bellhop
