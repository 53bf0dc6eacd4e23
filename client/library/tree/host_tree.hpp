#pragma once

#include "library/tree/file_tree.hpp"
#include "os/fd.hpp"

#include <memory>

namespace bellhop::tree {

/// The host's side of a transfer. Each step blocks.
///
/// Links are followed only on the way to the top of a tree. Below that the kernel refuses them, so
/// nothing in the tree can lead out of it.
class HostTree final : public FileTree {
 public:
  /// An item's name, in its directory.
  struct Location {
    std::shared_ptr<const Fd> parent;
    std::string name;
    std::string path;  ///< For errors.

    int directory() const { return parent->get(); }

    /// Follows no link. Gives an empty descriptor, with `errno` set, if it fails.
    Fd open(int flags) const;

    /// Opens it for reading, or throws. It must be a regular file.
    Fd open_regular_file() const;
  };

  HostTree(Role role, methods::XattrSet xattrs) : role_(role), xattrs_(xattrs) {}

  /// A top that is a link is not followed, unless its path ends in `/.`.
  Location find(const Item& item);

  asio::awaitable<Found> look_up(std::string path, bool follow) override;
  asio::awaitable<void> list(const Item& directory, const OnPage& on_page) override;
  asio::awaitable<std::string> hash(const Item& file, Extent range,
                                    const std::string& key) override;
  asio::awaitable<void> check_readable(const Item& file) override;
  asio::awaitable<void> make_directories(std::string path) override;
  asio::awaitable<std::optional<std::uint32_t>> make_directory(const Item& directory) override;
  asio::awaitable<void> make_symlink(const Item& link) override;
  asio::awaitable<void> make_hard_link(const Item& link) override;
  asio::awaitable<void> make_special_file(const Item& special) override;
  asio::awaitable<methods::Refusals> set_metadata(const Item& item,
                                                  methods::SetParams change) override;
  asio::awaitable<void> remove(const Item& item) override;

 private:
  const std::string& top_of(const Item& item) const;
  Location find_top(const Item& item);
  std::shared_ptr<const Fd> open(const Item& directory);

  Role role_;
  methods::XattrSet xattrs_;

  // The directory that holds the top of the last item's tree.
  std::string base_path_;
  std::shared_ptr<const Fd> base_;

  // Items come directory by directory.
  const Item* last_directory_ = nullptr;
  std::shared_ptr<const Fd> last_opened_;
};

/// The error for a link in the destination of a pull, which may be one that the guest left in an
/// earlier pull.
Error link_in_the_way(const Item& item);

}  // namespace bellhop::tree
