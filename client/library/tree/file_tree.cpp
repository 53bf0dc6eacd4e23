#include "library/tree/file_tree.hpp"

#include <fmt/format.h>

namespace bellhop::tree {

Error other_type_in_the_way(const Item& item, FileType old_type) {
  const std::string path = item.destination_path();
  Error error(Errc::unsupported, fmt::format("write {}: it is a FIFO, a socket or a device", path));
  if (old_type == FileType::dir) error = Error::from_errno(EISDIR, "write " + path);
  if (item.type == FileType::dir) {
    const char* what = old_type == FileType::symlink ? "the link " : "";
    error = Error::from_errno(ENOTDIR, fmt::format("copy a directory to {}{}", what, path));
  }
  return item.parent != nullptr ? error.with_field("delete_extra") : error;
}

}  // namespace bellhop::tree
