#pragma once

#include "library/sandbox/host/programs.hpp"

/// Sparse ext4 files. Neither has a journal: the image is only shared once it is whole, and a disk
/// ends with its sandbox.
namespace bellhop::sandbox {

/// An image of the files in `root`, with room for `spare_bytes` more.
void make_image(const Path& root, std::uint64_t spare_bytes, const Path& output,
                const ToolRunner& tools);

/// Checks an image, and makes holes of its free blocks. Root in a sandbox could otherwise read a
/// secret that the set-up has deleted.
void erase_deleted_files(const Path& image, const ToolRunner& tools);

void make_empty_disk(std::uint64_t bytes, const Path& output, const ToolRunner& tools);

}  // namespace bellhop::sandbox
