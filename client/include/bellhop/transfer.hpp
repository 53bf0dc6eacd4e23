#pragma once

#include <bellhop/detail/options.hpp>
#include <bellhop/file_options.hpp>

#include <algorithm>
#include <functional>
#include <vector>

namespace bellhop {

/// How far a `push` or a `pull` has come. An entry is a file, a directory or a link.
struct TransferProgress {
  std::uint64_t bytes = 0;
  std::uint64_t total_bytes = 0;
  std::uint64_t entries = 0;
  std::uint64_t total_entries = 0;
  bool counting = true;  ///< The totals are still growing, and nothing has been copied.
};

enum class SkipReason : std::uint8_t {
  excluded,
  special,      ///< A FIFO, a socket or a device, without `archive` or the right to make it.
  unreadable,   ///< Or removed before it was copied. Such a directory arrives empty.
  not_removed,  ///< It is in the destination, and `delete_extra` was refused there.
};
BOOST_DESCRIBE_ENUM(SkipReason, excluded, special, unreadable, not_removed)

/// An entry that a `push` or a `pull` did not copy.
struct Skipped {
  Bytes path;  ///< Where it was to be copied from, or removed.
  SkipReason reason = SkipReason::unreadable;
  std::optional<Bytes> message = {};  ///< The error, if there was one.
};
BOOST_DESCRIBE_STRUCT(Skipped, (), (path, reason, message))

/// Something that an entry has, and its copy lacks.
struct NotKept {
  Bytes path;  ///< Where it was copied from.
  Bytes message;
};
BOOST_DESCRIBE_STRUCT(NotKept, (), (path, message))

enum class ChangeKind : std::uint8_t {
  create,
  replace,
  metadata,  ///< Only its mode, time, owner or extended attributes change.
  remove,
};
BOOST_DESCRIBE_ENUM(ChangeKind, create, replace, metadata, remove)

/// What a dry run would do to one entry.
struct PlannedChange {
  ChangeKind kind = ChangeKind::create;
  Bytes path;  ///< In the destination.
};
BOOST_DESCRIBE_STRUCT(PlannedChange, (), (kind, path))

/// What a `push` or a `pull` copied, and what it did not. Each list is sorted by path.
struct TransferReport {
  /// Where the file, or the top of the tree, now is. For several sources, their directory.
  Bytes destination;
  std::uint64_t files = 0;        ///< Each name of a file counts.
  std::uint64_t directories = 0;  ///< Changed or not.
  std::uint64_t links = 0;
  std::uint64_t bytes = 0;  ///< The size of the files whose contents were sent, with their holes.
  std::vector<Skipped> skipped = {};
  std::uint64_t special_files = 0;
  std::uint64_t unchanged = 0;  ///< Entries other than directories that were already right.
  std::uint64_t deleted = 0;
  std::vector<NotKept> not_kept = {};
  std::vector<PlannedChange> changes = {};  ///< Only from a dry run.

  /// Whether nothing was unreadable, and no removal was refused.
  bool complete() const {
    return std::ranges::none_of(skipped, [](const Skipped& one) {
      return one.reason == SkipReason::unreadable || one.reason == SkipReason::not_removed;
    });
  }

  /// Whether the copy lacks nothing but what was excluded.
  bool faithful() const {
    const auto is_excluded = [](const Skipped& one) { return one.reason == SkipReason::excluded; };
    return not_kept.empty() && std::ranges::all_of(skipped, is_excluded);
  }
};
BOOST_DESCRIBE_STRUCT(TransferReport, (),
                      (destination, files, directories, links, special_files, bytes, unchanged,
                       deleted, skipped, not_kept, changes))

/// The result of `Agent::list_tree`.
struct TreeListing {
  /// Each `name` is a path from the top. A directory comes just before what it holds.
  std::vector<DirEntry> entries;
  std::vector<Skipped> skipped;  ///< The directories that could not be listed.
};

namespace detail {

struct TransferValues {
  std::vector<std::string> excludes;
  std::vector<std::string> exclude_files;
  bool archive = false;
  bool update = false;
  bool checksum = false;
  bool delete_extra = false;
  bool dry_run = false;
  bool parents = false;
  std::optional<std::uint64_t> max_bytes;
  std::optional<std::uint64_t> max_entries;
  std::optional<std::string> sha256;
  std::chrono::milliseconds patience = std::chrono::minutes(1);
  std::function<void(const TransferProgress& progress)> progress;
};

}  // namespace detail

/// The options of `Agent::push` and `Agent::pull`.
class TransferOptions : public detail::FileOptions<TransferOptions, detail::TransferValues> {
 public:
  using Progress = std::function<void(const TransferProgress& progress)>;

  TransferOptions() = default;

  /// Leaves out whatever has a path that ends in this shell pattern, as `*.o` or `build/tmp`. A
  /// leading slash matches only from the top, and a trailing slash matches only directories. `**`
  /// stands for any number of directories.
  BELLHOP_SETTER(TransferOptions, exclude(std::string pattern),
                 values_.excludes.push_back(std::move(pattern)))

  /// Leaves out what git would, if this file of the host's were a `.gitignore` at the top of the
  /// tree.
  BELLHOP_SETTER(TransferOptions, exclude_from(std::string file),
                 values_.exclude_files.push_back(std::move(file)))

  /// Also keeps numeric owners, set-id bits, every extended attribute and special files. A pull
  /// with it lets the guest plant programs that run as root, so keep it for guests that you trust.
  BELLHOP_SETTER(TransferOptions, archive(), values_.archive = true)

  /// Sends no file that the destination has with the same size and time.
  BELLHOP_SETTER(TransferOptions, update(), values_.update = true)

  /// As `update`, but it goes by the contents.
  BELLHOP_SETTER(TransferOptions, checksum(), values_.update = values_.checksum = true)

  /// Removes what the source lacks, unless that is excluded or the source could not be read whole.
  BELLHOP_SETTER(TransferOptions, delete_extra(), values_.delete_extra = true)

  /// Changes nothing, and gives the report with the `changes` that it would make.
  BELLHOP_SETTER(TransferOptions, dry_run(), values_.dry_run = true)

  /// Makes the missing directories above the destination. One that ends in a slash, or is for
  /// several sources, is made too.
  BELLHOP_SETTER(TransferOptions, parents(), values_.parents = true)

  /// Past either of these it fails with `too_large`. A pull allows 64 GiB and a million entries by
  /// default, and a push has no limit.
  BELLHOP_SETTER(TransferOptions, max_bytes(std::uint64_t bytes), values_.max_bytes = bytes)
  BELLHOP_SETTER(TransferOptions, max_entries(std::uint64_t count), values_.max_entries = count)

  /// The hash that a single file must have, in hex. If it differs, the transfer fails with `io` and
  /// changes nothing.
  BELLHOP_SETTER(TransferOptions, sha256(std::string digest), values_.sha256 = std::move(digest))

  /// How long the transfer may make no progress; zero is for ever. It then fails with `timeout`, or
  /// with `busy` if the agent kept refusing.
  BELLHOP_SETTER(TransferOptions, patience(std::chrono::milliseconds time), values_.patience = time)

  /// Called inside the caller's coroutine, about ten times a second and just before it succeeds. If
  /// it throws, the transfer is cancelled and that exception is thrown.
  BELLHOP_SETTER(TransferOptions, progress(detail::Callback<Progress> callback),
                 values_.progress = callback.take())
};

}  // namespace bellhop
