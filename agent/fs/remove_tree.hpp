#pragma once

#include "fs/resolved_path.hpp"

namespace bellhop::agent::fs {

/// Removes all that the directory at `place` holds, however deep. It follows no link and enters no
/// other mount, and stops at the first thing that it cannot remove.
void empty_tree(FileCallContext& context, const ResolvedPath& place, const std::string& path);

}  // namespace bellhop::agent::fs
