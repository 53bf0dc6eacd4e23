#include "library/tree/excludes.hpp"

#include "support/words.hpp"

#include <fnmatch.h>

#include <algorithm>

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

Excludes::Excludes(const std::vector<std::string>& patterns, std::string top_name)
    : top_name_(std::move(top_name)) {
  for (const std::string& pattern : patterns) {
    const bool is_anchored = pattern.starts_with('/') || pattern.starts_with("./");
    Names globs = names_in(is_anchored ? "*" : "**", pattern);
    if (globs.size() > 1) patterns_.push_back({std::move(globs), pattern.ends_with('/')});
  }
}

bool Excludes::match(std::string_view path, bool is_directory) const {
  if (patterns_.empty()) return false;
  const Names names = names_in(top_name_, path);
  return std::ranges::any_of(patterns_, [&](const Pattern& pattern) {
    return (is_directory || !pattern.wants_directory) && matches(pattern.globs, names);
  });
}

}  // namespace bellhop::tree
