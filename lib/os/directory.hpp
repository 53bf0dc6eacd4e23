#pragma once

#include "os/fd.hpp"

#include <dirent.h>

#include <memory>
#include <optional>
#include <string>

namespace bellhop {

/// Reads the names in a directory, in no order, and without `.` and `..`. It can block.
class DirectoryReader {
 public:
  /// `directory` is open for reading. `subject` names it in errors.
  DirectoryReader(Fd directory, std::string subject);

  int fd() const { return ::dirfd(stream_.get()); }

  /// The name ends in a NUL, and is good until the next call.
  std::optional<std::string_view> next();

  /// Whether the last name is a directory. A link to one is not.
  bool is_directory() const;

  /// Whether the last name is a link. It is false where the file system does not say.
  bool is_surely_link() const { return last_->d_type == DT_LNK; }

  /// A place after the last name, at which another reader of the same directory can go on.
  long tell() const { return ::telldir(stream_.get()); }
  void seek(long position) { ::seekdir(stream_.get(), position); }

 private:
  struct Close {
    void operator()(DIR* stream) const { ::closedir(stream); }
  };

  std::unique_ptr<DIR, Close> stream_;
  std::string subject_;
  const dirent* last_ = nullptr;
};

/// With one slash between them, whether or not `directory` ends in one. Either may be empty.
std::string join_path(std::string_view directory, std::string_view name);

/// A path, split at its last slash.
struct SplitPath {
  std::string parent;  ///< With its last slash, or empty.
  std::string name;    ///< Empty for the root.
};

/// Slashes at the end do not count.
SplitPath split_path(std::string_view path);

/// Whether `path` is `directory`, or lies below it.
inline bool lies_within(std::string_view path, std::string_view directory) {
  return path.starts_with(directory) &&
         (path.size() == directory.size() || path[directory.size()] == '/');
}

/// Whether a directory can hold something of that name, which rules out `.` and `..`.
bool is_plain_name(std::string_view name);

}  // namespace bellhop
