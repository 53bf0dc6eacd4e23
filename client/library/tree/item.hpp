#pragma once

#include "methods/fs.hpp"

#include <deque>
#include <memory>

namespace bellhop::tree {

/// One source of a transfer, and where its copy goes.
struct Root {
  std::string source;            ///< As the caller gave it.
  std::string resolved_source;   ///< The path by which it is read.
  std::string name;              ///< The last name in `source`.
  std::string destination;       ///< It ends in `/.` where a tree is merged into a directory.
  bool goes_where_named = true;  ///< Otherwise the caller named the directory that it goes into.
  bool merges = false;
};

/// What has to be done to an entry in the destination.
enum class Action : std::uint8_t { none, set_metadata, copy, hard_link, remove };

/// An entry of the source, or one that only the destination has. The `FileEntry` is as its copy is
/// to be, and only a regular file has a `size`.
struct Item : FileEntry {
  const Root* root = nullptr;
  Item* parent = nullptr;  ///< Null for the top, which has no name either.
  std::string name;
  std::shared_ptr<const methods::FileDetails> details;  ///< Null for most.
  const Item* first_name = nullptr;                     ///< Of a hard link: the one that is copied.
  std::uint64_t copied = 0;                             ///< How far its contents have come.
  std::optional<std::uint32_t>
      old_mode;  ///< Of what the destination is known to have in its place.
  Action action = Action::copy;
  bool has_changes_inside = false;  ///< Of a directory, whose time and mode must then be set again.
  bool must_stay = false;  ///< Of a directory to remove: it holds something that is excluded, or
                           ///< cannot be removed.
  bool has_other_names = false;       ///< Which are to be links to it.
  bool has_changed = false;           ///< Of a file: since it was listed.
  std::uint8_t denied_mode_bits = 0;  ///< See `CopyRules::bits_denied_by_acl`.
  bool is_skipped = false;
  std::uint8_t restarts = 0;

  /// Its path, relative to the top of the tree.
  std::string path() const;
  std::size_t depth() const { return parent != nullptr ? parent->depth() + 1 : 0; }

  /// Whether it is the top of a source whose contents go into a directory that the caller named.
  bool is_merged_top() const { return parent == nullptr && root->merges; }

  /// Makes the directories above it stay, as far as they were to be removed.
  void keep_parents() const;

  /// For messages.
  std::string source_path() const;
  std::string destination_path() const;
};

/// As `join_path`, but without the `/.` that marks a merge.
std::string path_below(std::string_view top, std::string_view path);

using Items = std::vector<Item*>;

/// Items by their depth.
class Levels : public std::deque<Items> {
 public:
  void add(Item& item) {
    const std::size_t depth = item.depth();
    if (depth >= size()) resize(depth + 1);
    (*this)[depth].push_back(&item);
  }
};

/// Files up to this size take one call, and larger ones a stream.
inline constexpr std::size_t small_file_bytes = 64 << 10;

inline bool is_small_file(const Item& file) {
  return file.size <= small_file_bytes && !(file.details && file.details->sparse == true);
}

}  // namespace bellhop::tree
