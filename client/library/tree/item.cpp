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

std::string Item::source_path() const { return join_path(root->source, path()); }

std::string Item::destination_path() const { return join_path(root->destination, path()); }

}  // namespace bellhop::tree
