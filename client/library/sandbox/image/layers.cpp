#include "library/sandbox/image/layers.hpp"

#include <algorithm>

namespace bellhop::sandbox {
namespace {

/// A file of this name and then another's deletes that other from the layers below.
constexpr std::string_view whiteout_prefix = ".wh.";

/// A file of this name deletes all that the layers below have in its directory.
constexpr const char* opaque_whiteout = ".wh..wh..opq";

bool is_real_directory(const Path& path) { return is_directory(symlink_status(path)); }

/// `lower` is empty if the layers below have no such directory.
void merge_directories(const std::optional<Path>& lower, const Path& upper) {
  const auto modified = last_write_time(upper);
  const Words names = names_in(upper);
  const auto has = [&](const std::string& name) { return std::ranges::binary_search(names, name); };
  const auto is_kept = [&](const std::string& name) {
    return lower && !has(opaque_whiteout) && !has(std::string(whiteout_prefix) + name);
  };

  for (const std::string& name : names) {
    if (name.starts_with(whiteout_prefix)) {
      remove_tree(upper / name);
    } else if (is_real_directory(upper / name)) {
      const bool merges = is_kept(name) && is_real_directory(*lower / name);
      merge_directories(merges ? std::optional(*lower / name) : std::nullopt, upper / name);
    }
  }
  for (const std::string& name : lower ? names_in(*lower) : Words()) {
    if (is_kept(name) && !has(name)) move_file(*lower / name, upper / name);
  }
  last_write_time(upper, modified);
}

}  // namespace

void merge_layers(const Path& lower, const Path& upper) { merge_directories(lower, upper); }

}  // namespace bellhop::sandbox
