#pragma once

#include <bellhop/detail/options.hpp>
#include <bellhop/methods/fs.hpp>

#include <chrono>
#include <optional>
#include <string>
#include <utility>
#include <vector>

// The options of the file calls of `Agent`, one class for each.

namespace bellhop {

namespace detail {

struct FileValues {
  std::optional<std::chrono::milliseconds> deadline;
  std::optional<std::string> user;
};

struct ReadValues {
  std::size_t max_bytes = 64 << 20;
};

struct ListTreeValues : ReadValues {
  std::size_t depth = SIZE_MAX;
  std::vector<std::string> globs;
  bool skips_hidden = false;
};

/// The options that every file call has.
template <class Self, class Values>
// NOLINTNEXTLINE(*-crtp-constructor-accessibility): only the classes below derive from it.
class FileOptions : public Options<Values> {
 public:
  /// For the whole operation; zero is none. By default, each call that it makes has its own.
  BELLHOP_SETTER(Self, deadline(std::chrono::milliseconds time), common_.deadline = time)

  /// Acts with the rights of this user: a name or a uid, perhaps with `:group`.
  BELLHOP_SETTER(Self, user(std::string name), common_.user = std::move(name))

  /// For the library's own use.
  const FileValues& common() const { return common_; }

 private:
  FileValues common_;
};

}  // namespace detail

class StatOptions : public detail::FileOptions<StatOptions, methods::StatParams> {
 public:
  StatOptions() = default;

  /// Whether to describe a link's target, as by default, or the link itself.
  BELLHOP_SETTER(StatOptions, follow(bool on), values_.follow = on)
};

/// The options of `Agent::list`, `read_file` and `read_part`.
class ReadOptions : public detail::FileOptions<ReadOptions, detail::ReadValues> {
 public:
  ReadOptions() = default;

  /// The most memory that a whole file or a listing may take here: 64 MiB by default. The guest
  /// chooses their size, so past this the call fails with `too_large`.
  BELLHOP_SETTER(ReadOptions, max_bytes(std::size_t bytes), values_.max_bytes = bytes)
};

class ListTreeOptions : public detail::FileOptions<ListTreeOptions, detail::ListTreeValues> {
 public:
  ListTreeOptions() = default;

  /// How many levels to list. 1 gives only what the directory itself holds.
  BELLHOP_SETTER(ListTreeOptions, depth(std::size_t levels), values_.depth = levels)

  /// Gives only the paths that match one of these, which are as in `TransferOptions::exclude`.
  BELLHOP_SETTER(ListTreeOptions, glob(std::string pattern),
                 values_.globs.push_back(std::move(pattern)))

  /// Leaves out the names that start with a dot, and all below them.
  BELLHOP_SETTER(ListTreeOptions, skip_hidden(), values_.skips_hidden = true)

  /// As `ReadOptions::max_bytes`.
  BELLHOP_SETTER(ListTreeOptions, max_bytes(std::size_t bytes), values_.max_bytes = bytes)
};

class WriteOptions : public detail::FileOptions<WriteOptions, methods::UploadParams> {
 public:
  WriteOptions() = default;

  /// By default a new file gets 0644, and an old one keeps its mode without setuid and setgid.
  BELLHOP_SETTER(WriteOptions, mode(std::uint32_t bits), values_.mode = bits)

  BELLHOP_SETTER(WriteOptions, mtime_ns(std::int64_t time), values_.mtime_ns = time)

  /// Makes the missing directories above the file.
  BELLHOP_SETTER(WriteOptions, parents(), values_.parents = true)

  BELLHOP_SETTER(WriteOptions, append(), values_.append = true)

  /// Replaces a link at the path in place of its target, and a file that the user may not write.
  BELLHOP_SETTER(WriteOptions, force(), values_.force = true)

  /// Completes only once the file and its name are on the disk.
  BELLHOP_SETTER(WriteOptions, sync(), values_.sync = true)

  /// Unless the bytes have this size, or this hash in hex, it fails with `io` and changes nothing.
  BELLHOP_SETTER(WriteOptions, size(std::uint64_t bytes), values_.size = bytes)
  BELLHOP_SETTER(WriteOptions, sha256(std::string digest), values_.sha256 = std::move(digest))
};

class DownloadOptions : public detail::FileOptions<DownloadOptions, methods::DownloadParams> {
 public:
  DownloadOptions() = default;

  /// Where in the file to start.
  BELLHOP_SETTER(DownloadOptions, offset(std::uint64_t bytes), values_.offset = bytes)

  /// Leaves out the file's holes. `Download::position` then tells where the bytes belong.
  BELLHOP_SETTER(DownloadOptions, sparse(), values_.sparse = true)
};

class MkdirOptions : public detail::FileOptions<MkdirOptions, methods::MkdirParams> {
 public:
  MkdirOptions() = default;

  /// The default is 0755, which any parents get too.
  BELLHOP_SETTER(MkdirOptions, mode(std::uint32_t bits), values_.mode = bits)

  /// Makes the missing directories above it, and accepts one that is already there.
  BELLHOP_SETTER(MkdirOptions, parents(), values_.parents = true)
};

class RemoveOptions : public detail::FileOptions<RemoveOptions, methods::RemoveParams> {
 public:
  RemoveOptions() = default;

  /// Removes a directory with all that it holds. The default deadline is then 10 min.
  BELLHOP_SETTER(RemoveOptions, recursive(), values_.recursive = true)
};

class RenameOptions : public detail::FileOptions<RenameOptions, methods::RenameParams> {
 public:
  RenameOptions() = default;

  /// Fails with `already_exists` if something has the new name.
  BELLHOP_SETTER(RenameOptions, no_replace(), values_.no_replace = true)
};

class SymlinkOptions : public detail::FileOptions<SymlinkOptions, methods::SymlinkParams> {
 public:
  SymlinkOptions() = default;

  /// Replaces whatever has the name, unless that is a directory.
  BELLHOP_SETTER(SymlinkOptions, force(), values_.force = true)
};

/// What `Agent::set_attributes` is to change. The rest stays as it is.
class Attributes : public detail::FileOptions<Attributes, methods::SetParams> {
 public:
  Attributes() = default;

  BELLHOP_SETTER(Attributes, mode(std::uint32_t bits), values_.mode = bits)
  BELLHOP_SETTER(Attributes, uid(std::uint32_t owner), values_.uid = owner)
  BELLHOP_SETTER(Attributes, gid(std::uint32_t group), values_.gid = group)
  BELLHOP_SETTER(Attributes, mtime_ns(std::int64_t time), values_.mtime_ns = time)

  /// As for chown: `USER`, `USER:GROUP` or `:GROUP`, by the guest's names or by number.
  BELLHOP_SETTER(Attributes, owner(std::string name), values_.owner = std::move(name))

  /// Also changes all that a directory holds. The default deadline is then 10 min.
  BELLHOP_SETTER(Attributes, recursive(), values_.recursive = true)
};

class WatchOptions : public detail::FileOptions<WatchOptions, methods::WatchParams> {
 public:
  WatchOptions() = default;

  /// Covers every directory below, including new ones.
  BELLHOP_SETTER(WatchOptions, recursive(), values_.recursive = true)
};

}  // namespace bellhop
