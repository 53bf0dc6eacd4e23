#pragma once

#include <sys/stat.h>

#include <string>

/// Small files that people write: keys, config and checksums.
namespace bellhop {

/// The text of a file or a pipe, less any byte order mark. Throws if it cannot be read, holds over
/// 1 MiB, or is UTF-16.
std::string read_text_file(const std::string& path);

/// The same without waiting: anything but a regular file is refused.
std::string read_regular_text_file(const std::string& path);

/// The same again, and refused if another user could have written it: see `why_untrusted`.
std::string read_trusted_text_file(const std::string& path);

/// As `read_text_file`, and refused if another user could have written it.
std::string read_trusted_text_file_or_pipe(const std::string& path);

/// The contents of a text file, with its status.
struct TextFile {
  std::string text;
  struct stat status;
};

TextFile read_text_file_with_status(const std::string& path);

}  // namespace bellhop
