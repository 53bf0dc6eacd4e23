#pragma once

#include "library/tree/manifest.hpp"
#include "os/fd.hpp"

#include <memory>

namespace bellhop::tree {

/// Opens the host's files for a push or a pull. Links are followed only on the way to the top of
/// the tree. Below that the kernel refuses them, so nothing in the tree can lead out of it.
class LocalTree {
 public:
  /// An item's name, in its directory.
  struct Location {
    std::shared_ptr<const Fd> parent;
    const char* name;
    std::string path;  ///< For errors.

    int directory() const { return parent->get(); }

    /// Follows no link. Gives an empty descriptor, with `errno` set, if it fails.
    Fd open(int flags) const;
  };

  /// A `top` that is a link is not followed, unless it ends in `/.`.
  explicit LocalTree(std::string top);

  Location find(const Item& item);

 private:
  std::shared_ptr<const Fd> open(const Item& directory) const;
  const char* name_of(const Item& item) const;

  std::string top_;
  std::string top_name_;
  std::shared_ptr<const Fd> base_;

  // Items come directory by directory.
  const Item* last_directory_ = nullptr;
  std::shared_ptr<const Fd> last_opened_;
};

}  // namespace bellhop::tree
