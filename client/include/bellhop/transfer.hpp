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
  special,     ///< A FIFO, a socket or a device.
  unreadable,  ///< Or removed before it was copied. Such a directory arrives empty.
};
BOOST_DESCRIBE_ENUM(SkipReason, excluded, special, unreadable)

/// An entry that a `push` or a `pull` did not copy.
struct Skipped {
  Bytes path;  ///< Where it was to be copied from.
  SkipReason reason = SkipReason::unreadable;
  std::optional<Bytes> message = {};  ///< Why it is unreadable.
};
BOOST_DESCRIBE_STRUCT(Skipped, (), (path, reason, message))

/// What a `push` or a `pull` copied, and what it skipped.
struct TransferReport {
  Bytes destination;  ///< Where the file, or the top of the tree, now is.
  std::uint64_t files = 0;
  std::uint64_t directories = 0;
  std::uint64_t links = 0;
  std::uint64_t bytes = 0;
  std::vector<Skipped> skipped = {};  ///< Sorted by path.

  /// Whether nothing was unreadable.
  bool complete() const {
    return std::ranges::count(skipped, SkipReason::unreadable, &Skipped::reason) == 0;
  }
};
BOOST_DESCRIBE_STRUCT(TransferReport, (), (destination, files, directories, links, bytes, skipped))

namespace detail {

struct TransferValues {
  std::vector<std::string> excludes;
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
