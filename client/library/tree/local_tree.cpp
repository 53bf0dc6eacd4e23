#include "library/tree/local_tree.hpp"

#include "os/directory.hpp"
#include "os/file.hpp"
#include "os/posix.hpp"

#include <fcntl.h>
#include <linux/openat2.h>

namespace bellhop::tree {

Fd LocalTree::Location::open(int flags) const {
  return Fd(::openat(directory(), name, flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
}

LocalTree::LocalTree(std::string top) : top_(std::move(top)) {
  const auto [parent, name] = split_path(top_);
  top_name_ = name.empty() ? "." : name;
  const int base = ::open(parent.empty() ? "." : parent.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
  base_ = std::make_shared<Fd>(checked(base, "open the directory of", top_));
}

LocalTree::Location LocalTree::find(const Item& item) {
  if (item.parent != nullptr && item.parent != last_directory_) {
    last_opened_ = open(*item.parent);
    last_directory_ = item.parent;
  }
  return {item.parent != nullptr ? last_opened_ : base_, name_of(item),
          join_path(top_, item.path())};
}

std::shared_ptr<const Fd> LocalTree::open(const Item& directory) const {
  Fd at_once = open_resolving(base_->get(), join_path(top_name_, directory.path()),
                              O_PATH | O_DIRECTORY, RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS);
  if (at_once) return std::make_shared<Fd>(std::move(at_once));

  // Name by name, to say which is at fault, and for a host that lacks `openat2`.
  std::vector<const Item*> line;
  for (const Item* item = &directory; item != nullptr; item = item->parent) line.push_back(item);
  std::shared_ptr<const Fd> at = base_;
  for (; !line.empty(); line.pop_back()) {
    const Item& step = *line.back();
    Fd below = Location{at, name_of(step), {}}.open(O_PATH | O_DIRECTORY);
    if (const int reason = errno; !below) {
      throw Error::from_errno(reason, "open " + join_path(top_, step.path()));
    }
    at = std::make_shared<Fd>(std::move(below));
  }
  return at;
}

const char* LocalTree::name_of(const Item& item) const {
  return (item.parent != nullptr ? item.name : top_name_).c_str();
}

}  // namespace bellhop::tree
