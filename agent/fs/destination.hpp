#pragma once

#include "fs/root.hpp"

#include <sys/stat.h>

#include <optional>
#include <string>
#include <vector>

namespace bellhop::agent::fs {

/// Where a write to a path lands, once links are followed: a name in a directory.
class Destination {
 public:
  /// With `make_parents`, missing directories are made, and removed again unless `keep` is called.
  Destination(const Root& root, std::string path, bool make_parents);

  int directory() const { return directory_.get(); }
  const char* name() const { return name_.c_str(); }

  /// The regular file that is there now, if any.
  const std::optional<struct stat>& existing() const { return existing_; }

  /// Whether it is one of the kernel's own files, which cannot be replaced, only written.
  bool is_pseudo_file() const;

  /// Puts the name on the disk, and those of the directories made for it, or leaves `errno` set.
  bool sync() const;

  void keep() { made_.keep(); }

 private:
  /// Undoes its `make` calls when it is destroyed, also by an exception from the constructor.
  class MadeDirectories {
   public:
    explicit MadeDirectories(const Root& root) : root_(root) {}
    MadeDirectories(const MadeDirectories&) = delete;
    MadeDirectories& operator=(const MadeDirectories&) = delete;
    ~MadeDirectories();

    void make(const std::string& path);
    bool sync() const;
    void keep() { paths_.clear(); }

   private:
    const Root& root_;
    std::vector<std::string> paths_;
  };

  MadeDirectories made_;
  Fd directory_;
  std::string name_;
  std::optional<struct stat> existing_;
};

}  // namespace bellhop::agent::fs
