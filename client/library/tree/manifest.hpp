#pragma once

#include "library/tree/item.hpp"

#include <bellhop/error.hpp>
#include <bellhop/transfer.hpp>

namespace bellhop::tree {

/// How many entries a guest may list, unless the caller sets a limit.
inline constexpr std::uint64_t default_max_entries = 1'000'000;

/// Bounds the entries that are listed of one side, and the memory that they take. Each function
/// throws `too_large` past a limit.
class ListingLimit {
 public:
  /// `subject` names the tree in errors.
  ListingLimit(std::string subject, std::uint64_t max_entries)
      : subject_(std::move(subject)), max_entries_(max_entries) {}

  const std::string& subject() const { return subject_; }

  void count_entry();
  void charge(std::size_t memory);

 private:
  std::string subject_;
  std::uint64_t max_entries_;
  std::uint64_t entries_ = 0;
  std::uint64_t memory_ = 0;
};

/// Holds the items of a transfer within its limits, with its progress and its report. It does no
/// I/O.
///
/// The limits go by what the source seems to hold. So a hole counts as its zeros would, and a file
/// counts once for each of its names.
class Manifest {
 public:
  /// `source` and `destination` name the two sides in errors.
  Manifest(std::string source, const std::string& destination,
           const detail::TransferValues& options);

  ListingLimit& source_limit() { return source_limit_; }
  ListingLimit& destination_limit() { return destination_limit_; }
  std::deque<Item>& items() { return items_; }

  // Listing.

  /// Adds an entry of the source. The top has no `parent`.
  Item& add(const Root& root, Item* parent, methods::ListEntry entry);

  /// Adds an entry that is to be removed from the destination.
  Item& add_extra(Item& parent, methods::ListEntry entry);

  void skip(std::string source_path, SkipReason reason, std::optional<Bytes> message = {});

  // Copying.

  /// A file's contents are to be sent.
  void expect_contents(const Item& file) { progress_.total_bytes += file.size; }

  /// A file that is expected starts, perhaps again, and now has this size.
  void begin(Item& file, std::uint64_t size);

  /// A file has come as far as `offset`. Call it before the bytes are written, since it too keeps
  /// the limit. It gives false if the file had come that far before.
  bool advance_to(Item& file, std::uint64_t offset);

  /// Call it before a hard link is made.
  void count_as_first_name(Item& link);

  /// Counts an item whose action is done.
  void finish(Item& item);

  /// Reports an item that is not copied after all. For the top, it throws `error`.
  void give_up(Item& item, const Error& error, SkipReason reason = SkipReason::unreadable);

  void note_not_kept(const Item& item, const methods::Refusals& refusals);
  void note_change(const Item& item, ChangeKind kind);

  /// The first thing that could not be read, if any.
  const Skipped* find_unreadable() const;

  const TransferProgress& progress() const { return progress_; }
  TransferReport take_report(std::string destination);

 private:
  Item& insert(const Root& root, Item* parent, methods::ListEntry entry, ListingLimit& limit);
  void resize(Item& file, std::uint64_t size);
  void count_bytes(std::uint64_t& total, std::uint64_t bytes) const;

  ListingLimit source_limit_;
  ListingLimit destination_limit_;
  std::uint64_t max_bytes_;

  std::deque<Item> items_;
  std::uint64_t source_bytes_ = 0;
  std::uint64_t bytes_seen_ = 0;  // With those of files that were given up or begun again.
  TransferProgress progress_;
  TransferReport report_;
};

}  // namespace bellhop::tree
