#pragma once

#include "library/tree/path_patterns.hpp"

namespace bellhop::tree {

/// Adds the patterns of a `.gitignore` that stands at the top of the tree.
void add_gitignore(PathPatterns& patterns, std::string_view text);

}  // namespace bellhop::tree
