#pragma once

#include "fs/resolved_path.hpp"

#include <functional>
#include <string>

namespace bellhop::agent::fs {

/// The source or the destination of a move.
struct MoveEnd {
  const ResolvedPath& place;
  const std::string& path;  ///< For errors.
};

/// Moves a file or a tree to another mount, where `rename` cannot.
///
/// It builds a copy in a temporary directory, syncs it, and has `publish` rename it into place,
/// which gives 0 or an `errno`. Only then does it remove the source, and of that only what is still
/// as it was copied. So at any moment, one of the two is whole.
void move_across_mounts(FileCallContext& context, MoveEnd from, MoveEnd to,
                        const std::function<int(int directory, const char* name)>& publish);

}  // namespace bellhop::agent::fs
