#pragma once

#include "os/fd.hpp"

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

/// Steps on the launcher's own files. Each can block, and throws `Error`.
namespace bellhop::sandbox {

using Path = std::filesystem::path;
using Words = std::vector<std::string>;

/// Follows no link at the end of the path.
bool is_there(const Path& path);

/// Follows links, and gives false for a path that cannot be examined.
bool is_folder(const Path& path);

/// Follows no link at the end of the path, and refuses all but a regular file. A jailed VMM owns
/// its directory, and could put anything there.
Fd open_regular(const Path& path);

/// Gives nothing if there is no such file, and throws `too_large` past `maximum`. It follows links.
std::optional<std::string> read_if_there(const Path& path, std::size_t maximum = 1 << 20);
std::string read_whole(const Path& path, std::size_t maximum = 1 << 20);

/// Opens a file for writing, as an empty one that only its owner may use.
Fd create_private(const Path& path);

/// Replaces a file in one step, with one that only its owner may use. It does not sync.
void write_private(const Path& path, std::string_view bytes);

/// Makes a directory that only its owner may enter, unless it exists.
void make_private_directory(const Path& path);

void hard_link(const Path& from, const Path& to);
void move_file(const Path& from, const Path& to);

/// Copies a regular file, with its holes.
void copy_sparse(const Path& from, const Path& to);

/// Makes a regular file this user's, and read-only for all. Its directory keeps other users out,
/// and a jailed VMM reads it through a hard link.
void make_shareable(const Path& path);

void sync_to_disk(const Path& path);

/// Sorted, and empty if there is no such directory.
Words names_in(const Path& directory);

/// As `rm -rf`, also through directories whose modes forbid that.
void remove_tree(const Path& path);

}  // namespace bellhop::sandbox
