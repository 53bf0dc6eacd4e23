#pragma once

#include "os/directory.hpp"
#include "runtime/mount_table.hpp"
#include "scan/image/entry.hpp"

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace bellhop::agent::scan {

/// Visits everything below a directory, except for links. It goes depth first, in the file system's
/// own order.
///
/// Each step is one name taken from an open directory, so no link is followed and no path is too
/// long for the kernel. It holds no list of names, and only a few directories open.
class Walk {
 public:
  /// Hears of whatever is left out, as `Audit::skip` does.
  using Skip =
      std::function<void(std::string_view kind, std::string_view path, std::string_view why)>;

  Walk(const Fd& root, Skip skip);

  /// The root comes first. An entry is good until the next call, and null at the end.
  Entry* next();

  std::size_t memory() const;

 private:
  /// What tells one directory from another.
  struct Identity {
    dev_t device;
    ino_t inode;
    bool operator==(const Identity&) const = default;
  };

  struct Level {
    Identity identity = {};
    std::uint64_t mount = 0;
    std::size_t path_size = 0;
    std::optional<DirectoryReader> reader = {};
    long position = 0;  // Where to go on, while it has no reader.
  };

  bool visit(int directory, const char* name);
  bool may_enter(std::uint64_t mount);
  void descend(int parent, std::uint64_t mount, bool crosses);
  void ascend();
  bool open(Level& level, Fd directory);
  std::optional<std::string_view> next_name();
  void skip_unreadable() const;

  const Fd& root_;
  Skip skip_;
  std::vector<Mount> mounts_;
  std::vector<Level> levels_;
  std::string path_;
  std::optional<Entry> entry_;
};

}  // namespace bellhop::agent::scan
