#pragma once

#include "fs/file_call_context.hpp"
#include "methods/fs.hpp"
#include "os/directory.hpp"

#include <bellhop/memory_budget.hpp>

#include <sys/stat.h>

#include <deque>

namespace bellhop::agent::fs {

/// The sorted names that a directory listing has read but not yet sent. A directory cannot be read
/// from a given name on, so without these every page would read all of it.
class PendingNames {
 public:
  explicit PendingNames(MemoryBudget& room) : memory_(&room) {}

  /// Whether it has the next `count` names of this directory, or all that are left.
  bool covers(const struct stat& directory, std::size_t count) const;

  /// Takes the first names after `after`: as many as there is room for, and at least `minimum`.
  void fill(FileCallContext& context, DirectoryReader& reader, const struct stat& directory,
            std::string_view after, std::size_t minimum);

  std::size_t size() const { return names_.size(); }
  bool has_more() const { return !names_.empty() || !is_whole_; }
  std::string pop();

  /// Drops the last names until the rest take at most `bytes`, and gives back the room.
  void trim(std::size_t bytes);
  void clear() { trim(0); }

 private:
  void drop_last();

  struct stat directory_{};
  std::deque<std::string> names_;
  std::size_t bytes_ = 0;
  bool is_whole_ = false;
  MemoryReservation memory_;
};

/// Gives a page. `pending_names` comes from the page before, if that was kept, and is left for the
/// next, if it is worth keeping.
methods::ListResult list(FileCallContext& context, const methods::ListParams& params,
                         PendingNames& pending_names);

}  // namespace bellhop::agent::fs
