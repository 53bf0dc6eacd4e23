#include "library/tree/hard_links.hpp"

#include <algorithm>
#include <set>

namespace bellhop::tree {

void HardLinks::note_source(Item& item) {
  if (!item.details || !item.details->inode) return;
  names_by_inode_[{item.type, *item.details->inode}].push_back(&item);
}

void HardLinks::note_old(Item& item, const methods::ListEntry& old) {
  if (!old.details || !old.details->inode) return;
  old_inodes_.emplace(&item, *old.details->inode);
  with_old_inode_.push_back(&item);
}

void HardLinks::choose_first_names() {
  for (const auto& [inode, names] : names_by_inode_) {
    // One whose contents are there already saves sending them.
    const auto is_there = [](const Item* name) { return name->action != Action::copy; };
    const auto found = std::ranges::find_if(names, is_there);
    Item* first = found != names.end() ? *found : names.front();
    first->has_other_names = names.size() > 1;
    for (Item* name : names) {
      if (name == first) continue;
      name->action = Action::hard_link;
      name->first_name = first;
    }
  }

  // Where one file of the destination stands for several of the source, only one can keep it.
  std::set<std::string_view> kept;
  for (Item* item : with_old_inode_) {
    if (item->action == Action::none && !kept.insert(*old_inode_of(*item)).second) {
      item->action = Action::copy;
    }
  }
}

void HardLinks::drop_existing_links() {
  for (Item* item : with_old_inode_) {
    if (item->action != Action::hard_link) continue;
    const Item& first = *item->first_name;
    const std::string* inode = old_inode_of(first);
    if (first.action == Action::none && !first.is_skipped && inode != nullptr &&
        *inode == *old_inode_of(*item)) {
      item->action = Action::none;
    }
  }
}

const std::string* HardLinks::old_inode_of(const Item& item) const {
  const auto found = old_inodes_.find(&item);
  return found != old_inodes_.end() ? &found->second : nullptr;
}

}  // namespace bellhop::tree
