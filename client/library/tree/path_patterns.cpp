#include "library/tree/path_patterns.hpp"

#include "support/words.hpp"

#include <fnmatch.h>

namespace bellhop::tree {
namespace {

std::vector<std::string> names_in(std::string first, std::string_view path) {
  std::vector<std::string> names = {std::move(first)};
  while (!path.empty()) {
    const std::string_view name = cut(path, '/');
    if (!name.empty() && name != ".") names.emplace_back(name);
  }
  return names;
}

/// Without backtracking, since the guest chooses how many names there are.
bool matches(const std::vector<std::string>& globs, const std::vector<std::string>& names) {
  // Most patterns fail here, at little cost.
  if (::fnmatch(globs.back().c_str(), names.back().c_str(), 0) != 0) return false;

  std::vector<bool> fits(names.size() + 1);  // Whether the globs so far match that many names.
  fits[0] = true;
  for (const std::string& glob : globs) {
    if (glob == "**") {
      for (std::size_t count = 1; count < fits.size(); ++count) {
        if (fits[count - 1]) fits[count] = true;
      }
      continue;
    }
    for (std::size_t count = names.size(); count > 0; --count) {
      fits[count] = fits[count - 1] && ::fnmatch(glob.c_str(), names[count - 1].c_str(), 0) == 0;
    }
    fits[0] = false;
  }
  return fits.back();
}

}  // namespace

void PathPatterns::add_glob(std::string_view pattern) {
  const bool is_anchored = pattern.starts_with('/') || pattern.starts_with("./");
  std::vector<std::string> globs = names_in(is_anchored ? "*" : "**", pattern);
  if (globs.size() > 1) add({std::move(globs), pattern.ends_with('/')});
}

bool PathPatterns::match(std::string_view top_name, std::string_view path,
                         bool is_directory) const {
  if (patterns_.empty()) return false;
  const std::vector<std::string> names = names_in(std::string(top_name), path);
  for (std::size_t at = patterns_.size(); at-- > 0;) {
    const PathPattern& pattern = patterns_[at];
    if ((is_directory || !pattern.wants_directory) && matches(pattern.globs, names))
      return !pattern.is_negated;
  }
  return false;
}

}  // namespace bellhop::tree
