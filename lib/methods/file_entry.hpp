#pragma once

#include "methods/fs.hpp"
#include "os/fd.hpp"

#include <sys/stat.h>

/// Entries for this machine's own files. These can block. `path` is only for errors.
namespace bellhop {

FileEntry entry_of(const Fd& file, std::string_view path);

/// Describes the entries of one open directory. It follows no link.
class EntryReader {
 public:
  /// `path` names the directory in errors. If it `is_real_path`, that is, one that system calls
  /// take, most files need not be opened for their `details`.
  EntryReader(int directory, std::string_view path, bool is_real_path,
              std::optional<methods::XattrSet> details);

  /// Gives nothing if there is no such name.
  std::optional<methods::ListEntry> read(std::string name);

 private:
  bool must_be_opened(const struct stat& status) const;

  int directory_;
  std::string path_;  // Of the entry that is being read.
  std::size_t directory_path_size_;
  bool is_real_path_;
  std::optional<methods::XattrSet> details_;
};

/// Without the target of a link.
FileEntry entry_of(const struct stat& status);

/// Whether the file's time is before 1678 or after 2262, so that `mtime_ns` is only the nearest.
bool has_clamped_time(const FileEntry& entry);

}  // namespace bellhop
