#include "library/tree/item.hpp"

#include "os/directory.hpp"

namespace bellhop::tree {

std::string Item::path() const {
  std::size_t length = 0;
  for (const Item* item = this; item->parent != nullptr; item = item->parent) {
    length += item->name.size() + 1;
  }
  std::string path(length, '/');
  for (const Item* item = this; item->parent != nullptr; item = item->parent) {
    length -= item->name.size() + 1;
    item->name.copy(&path[length], item->name.size());
  }
  if (!path.empty()) path.pop_back();
  return path;
}

void Item::keep_parents() const {
  for (Item* above = parent; above->action == Action::remove; above = above->parent)
    above->must_stay = true;
}

std::string Item::source_path() const { return path_below(root->source, path()); }

std::string Item::destination_path() const { return path_below(root->destination, path()); }

std::string path_below(std::string_view top, std::string_view path) {
  if (!path.empty() && top.ends_with("/.")) top.remove_suffix(1);
  return join_path(top, path);
}

}  // namespace bellhop::tree
