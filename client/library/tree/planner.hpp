#pragma once

#include "library/tree/placement.hpp"

namespace bellhop::tree {

/// The items of a transfer that need something done, by the step that does it.
struct Plan {
  Levels directories;
  Items small_files;
  Items large_files;
  Items others;  ///< Symbolic links, special files, and files that need only their metadata.
  Items hard_links;

  /// What only the destination has. An obstacle has the name of something that is to be copied, or
  /// is below such a one, so it has to go first.
  Levels obstacles;
  Levels extras;
};

/// Lists the source, and if the options need it the destination, and compares them. It changes
/// nothing. So the time left is known, and a tree that is too large or has a bad name is refused
/// whole. `placement` must outlive the items.
Plan make_plan(TransferContext& context, const Placement& placement);

}  // namespace bellhop::tree
