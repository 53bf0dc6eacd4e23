#pragma once

#include "library/tree/item.hpp"

#include <bellhop/transfer.hpp>

namespace bellhop::tree {

enum class Direction : std::uint8_t { push, pull };

/// Decides, by the options of a transfer, which metadata a copy gets, and when one that is there is
/// already right. It does no I/O.
class CopyRules {
 public:
  CopyRules(Direction direction, const detail::TransferValues& options)
      : direction_(direction), options_(options) {}

  Direction direction() const { return direction_; }

  /// The attributes that listings are to show.
  methods::XattrSet xattr_set() const;

  /// Whether the plan depends on what the destination holds.
  bool lists_destination() const;

  /// Whether a directory that a source is merged into takes that source's metadata.
  bool changes_merged_directory() const { return removes_xattrs(); }

  /// The group bits of a file with an access list are the list's mask. These are the ones that the
  /// file's own group does not have, and must not gain in a copy without the list.
  std::uint8_t bits_denied_by_acl(const methods::ListEntry& entry) const;

  /// Takes out of an entry of the source what its copy is not to have, and says what that was.
  methods::Refusals filter(methods::ListEntry& entry) const;

  /// Gives an item the metadata that its source has now that it is open.
  void refresh(Item& file, const FileEntry& opened) const;

  /// The mode for a directory that the destination already has.
  std::uint32_t mode_over_old(const Item& directory) const;

  /// What has to be done, given that the destination has `old`, and that both or neither are
  /// directories. With `checksum`, the contents of a file have yet to be compared.
  Action compare(const Item& item, const methods::ListEntry& old) const;

  /// The change that gives a copy all its metadata. It has no `path`.
  methods::SetParams metadata_of(const Item& item) const;

 private:
  std::uint32_t mode_for(const FileEntry& entry) const;
  bool removes_xattrs() const;
  bool has_same_metadata(const Item& item, const methods::ListEntry& old) const;

  Direction direction_;
  const detail::TransferValues& options_;
};

}  // namespace bellhop::tree
