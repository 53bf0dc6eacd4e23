#pragma once

#include "fs/file_call_context.hpp"

#include <sys/stat.h>

#include <map>
#include <string>
#include <utility>

namespace bellhop::agent::fs {

/// Copies a tree to another mount, and then removes the source. It follows no link and enters no
/// other mount.
///
/// The copy keeps modes, times, extended attributes, holes, special files and the hard links within
/// the tree. It keeps owners where the user may give files away.
class TreeCopy {
 public:
  /// The name of the copy in the staging directory.
  static constexpr const char* top_name = "copy";

  /// No other user may be able to enter `staging`.
  TreeCopy(FileCallContext& context, const Fd& staging);

  void copy(int directory, const std::string& name, const std::string& path);

  /// Removes what was copied, and throws at the first thing that is new or has changed since.
  void remove_source(int directory, const std::string& name, const std::string& path) const;

 private:
  /// A name in an open directory of the source.
  struct Source {
    int directory;
    std::string name;
    std::string path;
    int depth;
  };

  struct Copied {
    struct timespec modified;
    off_t size;
    std::string first_copy;  // Only for a file with several names.
  };

  void copy_entry(const Source& source, const std::string& copy);
  void copy_directory(const Source& source, const Fd& original, const std::string& copy);
  void copy_contents(const Fd& original, const Fd& copy, const struct stat& status,
                     const std::string& path) const;
  void copy_attributes(const Fd& original, const struct stat& status, const std::string& copy,
                       const std::string& path) const;
  void remove_entry(const Source& source) const;
  void require_unchanged(const struct stat& status, const std::string& path) const;

  FileCallContext& context_;
  const Fd& staging_;
  struct stat staging_status_;
  std::map<std::pair<dev_t, ino_t>, Copied> copied_;
  std::size_t memory_ = 0;
};

/// Removes whatever a `TreeCopy` has left in `staging`.
void discard_copy(const Fd& staging, const std::string& path);

}  // namespace bellhop::agent::fs
