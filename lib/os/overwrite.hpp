#pragma once

#include "os/atomic_file.hpp"

#include <bellhop/error.hpp>

#include <sys/stat.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

/// Writing a file in place, where it may be written but not replaced: a bind mount, or a file in a
/// directory that the user may not change. Each step can block. `path` is for errors.
namespace bellhop {

/// Gives the bytes from an offset on, as many as it likes, and none at their end.
using ByteSource = std::function<std::string_view(std::uint64_t offset)>;

/// The bytes of an open file, of which it holds up to `file_source_bytes` at a time.
ByteSource file_source(const Fd& file, std::string_view path);
inline constexpr std::size_t file_source_bytes = 256 << 10;

/// Whether an attempt to replace a file failed in a way that writing it in place might not.
bool forbids_replacing(const Error& error);

/// Whether another user may have put the file in a sticky directory, such as /tmp, to receive what
/// is written there. It is the kernel's rule for `fs.protected_regular`, which covers only
/// `O_CREAT`.
bool may_be_planted(const struct stat& directory, const struct stat& file);

/// Makes a file in a temporary directory, to collect the bytes. Leaves it empty if there is no such
/// directory.
void begin_spool(std::optional<AtomicFile>& new_file, const std::string& path);

/// For the report of a copy.
inline constexpr const char* holes_filled_in_place =
    "keep its holes: it had to be written in place";

/// The space is taken first, so that a full disk leaves the old contents whole.
void overwrite(const Fd& file, std::uint64_t size, const ByteSource& source, std::string_view path);

}  // namespace bellhop
