#pragma once

#include "library/tree/item.hpp"

#include <map>

namespace bellhop::tree {

/// Plans the files that have several names, in the source or in the destination, so that two names
/// of the copy are one file exactly if they are in the source. It does no I/O.
class HardLinks {
 public:
  /// Call it for each item of the source.
  void note_source(Item& item);

  /// Call it with what the destination has in an item's place.
  void note_old(Item& item, const methods::ListEntry& old);

  /// Once all is listed: leaves one name of each file to be copied, and makes the others links.
  void choose_first_names();

  /// Once it is known which of those are copied: drops the links that are there already.
  void drop_existing_links();

 private:
  const std::string* old_inode_of(const Item& item) const;

  std::map<std::pair<FileType, std::string>, Items> names_by_inode_;
  std::map<const Item*, std::string> old_inodes_;
  Items with_old_inode_;  // The keys of that, in the order of the listing.
};

}  // namespace bellhop::tree
