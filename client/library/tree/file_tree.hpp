#pragma once

#include "library/tree/item.hpp"
#include "os/extents.hpp"

#include <bellhop/error.hpp>
#include <bellhop/namespaces.hpp>

#include <boost/asio/awaitable.hpp>

#include <functional>

namespace bellhop::tree {

/// The part that a side has in a transfer. It decides which of an item's two paths is meant.
enum class Role : std::uint8_t { source, destination };

/// One side of a transfer: the host's files or the guest's. It has every step but the copy of a
/// file's contents, which differs between a push and a pull.
class FileTree {
 public:
  using Page = std::vector<methods::ListEntry>;
  using OnPage = std::function<void(Page page, bool is_last)>;

  /// What a path leads to.
  struct Found {
    std::optional<methods::ListEntry> entry;  ///< Without a name.
    std::string path;                         ///< The form of the path to use from here on.
  };

  FileTree() = default;
  FileTree(const FileTree&) = delete;
  FileTree& operator=(const FileTree&) = delete;
  virtual ~FileTree() = default;

  virtual asio::awaitable<Found> look_up(std::string path, bool follow) = 0;

  /// Gives the entries of a directory, sorted by name.
  virtual asio::awaitable<void> list(const Item& directory, const OnPage& on_page) = 0;

  /// As `fs.hash`.
  virtual asio::awaitable<std::string> hash(const Item& file, Extent range,
                                            const std::string& key) = 0;

  /// Throws unless the file can be opened for reading.
  virtual asio::awaitable<void> check_readable(const Item& file) = 0;

  /// As `mkdir -p`.
  virtual asio::awaitable<void> make_directories(std::string path) = 0;

  /// Makes a directory that its owner can fill. If there is one already, it gives that one's mode.
  virtual asio::awaitable<std::optional<std::uint32_t>> make_directory(const Item& directory) = 0;

  /// Each of these replaces whatever has the item's name, but for a directory.
  virtual asio::awaitable<void> make_symlink(const Item& link) = 0;
  virtual asio::awaitable<void> make_hard_link(const Item& link) = 0;
  virtual asio::awaitable<void> make_special_file(const Item& special) = 0;

  virtual asio::awaitable<methods::Refusals> set_metadata(const Item& item,
                                                          methods::SetParams change) = 0;

  /// Removes anything but a directory that holds something. What is gone already is no failure.
  virtual asio::awaitable<void> remove(const Item& item) = 0;
};

/// The error for an item whose name the destination has for something that it cannot replace.
Error other_type_in_the_way(const Item& item, FileType old_type);

/// Whether a step on one entry was refused, as opposed to the transfer having failed.
inline bool is_about_one_entry(const Error& error) {
  const Errc code = error.errc();
  return code == Errc::not_found || code == Errc::permission_denied || code == Errc::unsupported ||
         code == Errc::io;
}

}  // namespace bellhop::tree
