#pragma once

#include "library/tree/excludes.hpp"

#include <bellhop/error.hpp>
#include <bellhop/transfer.hpp>

#include <deque>

namespace bellhop::tree {

/// A file, a directory or a link that is to be copied.
struct Item {
  const Item* parent;  ///< Null for the top, which has no name either.
  std::string name;
  std::string target;
  std::uint64_t size;
  std::int64_t mtime_ns;
  std::uint32_t mode;
  FileType type;

  bool was_there = false;  ///< Of a directory: the destination already had it.
  std::uint8_t restarts = 0;
  std::uint64_t copied = 0;

  /// The mode for a directory that had `old`. As with `cp -r`, others keep the rights they had.
  std::uint32_t mode_over(std::uint32_t old) const { return (old & 07077U) | (mode & 0700U); }

  /// Its path, relative to the top of the tree.
  std::string path() const;
};

using Items = std::vector<Item*>;

/// The list of what a transfer is to copy, and its progress so far. It does no I/O.
///
/// The whole source is counted before anything is written. So the time left is known, and a tree
/// that is too large or has a bad name is refused whole.
class Manifest {
 public:
  /// Files up to this size take one call, and larger ones a stream.
  static constexpr std::size_t small_bytes = 64 << 10;

  Manifest(std::string source, const detail::TransferValues& options);

  const std::string& source() const { return source_; }
  std::string source_of(const Item& item) const;

  // Counting. Each of these throws `too_large` past a limit.
  void add_top(const FileEntry& entry);
  void add(const Item& directory, std::string name, const FileEntry& entry);
  void charge(std::size_t memory);

  Item& top() { return items_.front(); }

  /// Each level has the directories of one depth. Adding to the last makes another.
  const std::deque<Items>& levels() const { return levels_; }
  const Items& small_files() const { return small_files_; }
  const Items& large_files() const { return large_files_; }
  const Items& links() const { return links_; }

  // Copying.

  /// A file starts, perhaps again, and now has this size.
  void begin(Item& file, std::uint64_t size);

  /// Call it before the bytes are written, since it too keeps the limit.
  void advance(Item& file, std::size_t bytes);

  void finish(Item& item);

  /// Reports an item whose source cannot be read. For the top, it throws `error`.
  void give_up(Item& item, const Error& error);

  const TransferProgress& progress() const { return progress_; }
  TransferReport take_report(std::string destination);

 private:
  void insert(Item item, std::size_t depth);
  void skip(const std::string& path, SkipReason reason, std::optional<Bytes> message = {});
  void resize(Item& file, std::uint64_t size);
  [[noreturn]] void throw_too_many_bytes() const;

  std::string source_;
  Excludes excludes_;
  std::uint64_t max_bytes_;
  std::uint64_t max_entries_;

  std::deque<Item> items_;
  std::deque<Items> levels_;
  Items small_files_;
  Items large_files_;
  Items links_;

  std::uint64_t memory_ = 0;
  std::uint64_t bytes_seen_ = 0;  // With those of files that were given up or begun again.
  TransferProgress progress_;
  TransferReport report_;
};

}  // namespace bellhop::tree
