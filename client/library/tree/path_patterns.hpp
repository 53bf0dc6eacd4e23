#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bellhop::tree {

/// A pattern for a path in a tree, whose first name is that of the tree's top.
struct PathPattern {
  std::vector<std::string> globs;  ///< One for each name. `**` stands for any number of names.
  bool wants_directory = false;
  bool is_negated = false;
};

/// A list of patterns, of which the last that fits a path decides.
class PathPatterns {
 public:
  void add(PathPattern pattern) { patterns_.push_back(std::move(pattern)); }

  /// Adds a pattern in the syntax of `TransferOptions::exclude`.
  void add_glob(std::string_view pattern);

  /// `path` starts below the top of the tree. As with tar, a glob may start with `top_name`.
  bool match(std::string_view top_name, std::string_view path, bool is_directory) const;

 private:
  std::vector<PathPattern> patterns_;
};

}  // namespace bellhop::tree
