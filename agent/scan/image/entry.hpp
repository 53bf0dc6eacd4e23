#pragma once

#include "os/directory.hpp"
#include "scan/audit/audit.hpp"

#include <sys/stat.h>

#include <optional>
#include <string>
#include <string_view>

namespace bellhop::agent::scan {

/// A file or directory that a scan's walk has reached. It is opened and read only if a check asks,
/// and then only once.
class Entry {
 public:
  static constexpr std::size_t max_head_bytes = 1 << 20;

  /// `directory` holds it. Both that and `path` outlast this.
  Entry(int directory, std::string_view path, const struct stat& status)
      : directory_(directory),
        path_(path),
        name_(path.substr(path.rfind('/') + 1)),
        status_(status) {}

  std::string_view path() const { return path_; }
  std::string_view name() const { return name_; }
  const struct stat& status() const { return status_; }
  bool is_file() const { return S_ISREG(status_.st_mode); }
  bool is_directory() const { return S_ISDIR(status_.st_mode); }
  bool has_any(mode_t bits) const { return (status_.st_mode & bits) != 0; }
  std::uint64_t size() const { return static_cast<std::uint64_t>(status_.st_size); }

  bool is_within(std::string_view directory) const { return lies_within(path_, directory); }

  // Of a regular file. Each is empty where there is none, and where it cannot be read, which
  // makes the stage partial.
  std::string_view head(Audit& audit);
  std::string attribute(Audit& audit, const char* name);  ///< Of up to 64 bytes.

  /// Makes the stage partial if the file is longer than its head.
  void admit_unread_rest(Audit& audit) const;

  /// Lets go of the file, and of what was read.
  void close();

 private:
  bool open(Audit& audit);

  int directory_;
  std::string_view path_;
  std::string_view name_;
  struct stat status_;
  Fd file_;
  std::optional<std::string> head_;
};

}  // namespace bellhop::agent::scan
