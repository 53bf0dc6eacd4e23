#pragma once

#include <bellhop/bytes.hpp>

#include <boost/describe/class.hpp>
#include <boost/describe/enum.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bellhop {

enum class FileType : std::uint8_t { file, dir, symlink, other };
BOOST_DESCRIBE_ENUM(FileType, file, dir, symlink, other)

/// What the agent knows of a file.
struct FileEntry {
  std::uint64_t size = 0;
  std::uint32_t mode = 0;  ///< The permission bits only.
  bool is_dir = false;
  FileType type = FileType::other;
  std::uint32_t uid = 0;
  std::uint32_t gid = 0;
  std::int64_t mtime_ns = 0;
  std::optional<Bytes> target;  ///< Of a link.
};
BOOST_DESCRIBE_STRUCT(FileEntry, (), (size, mode, is_dir, type, uid, gid, mtime_ns, target))

/// One entry of a directory listing.
struct DirEntry : FileEntry {
  Bytes name;
};
BOOST_DESCRIBE_STRUCT(DirEntry, (FileEntry), (name))

enum class FileEventKind : std::uint8_t {
  created,
  modified,
  removed,
  overflow,  ///< Changes at or below the path were missed, so look at it afresh.
  other,     ///< A kind from a later agent.
};
BOOST_DESCRIBE_ENUM(FileEventKind, created, modified, removed, overflow, other)

/// A line of `fs.watch`.
struct FileEvent {
  FileEventKind kind = FileEventKind::other;
  Bytes path;
};
BOOST_DESCRIBE_STRUCT(FileEvent, (), (kind, path))

namespace methods {

/// A choice of extended attributes.
enum class XattrSet : std::uint8_t {
  user,  ///< Those whose names start with `user.`.
  all,
};
BOOST_DESCRIBE_ENUM(XattrSet, user, all)

/// An extended attribute.
struct Xattr {
  Bytes name;
  Bytes value;

  friend auto operator<=>(const Xattr&, const Xattr&) = default;
};
BOOST_DESCRIBE_STRUCT(Xattr, (), (name, value))

/// What a copy is to take from its original, besides the mode and the time. A part that is refused
/// is reported, and does not fail the call.
struct Preserve {
  std::optional<std::uint32_t> uid = {};
  std::optional<std::uint32_t> gid = {};
  std::optional<std::vector<Xattr>> xattrs = {};
  std::optional<XattrSet> remove = {};  ///< Those of this set that `xattrs` lacks are removed.
};
BOOST_DESCRIBE_STRUCT(Preserve, (), (uid, gid, xattrs, remove))

struct StatParams {
  Bytes path;
  std::optional<bool> follow;
  std::optional<std::string> user = {};
  std::optional<XattrSet> details = {};
};
BOOST_DESCRIBE_STRUCT(StatParams, (), (path, follow, user, details))

struct UploadParams {
  Bytes path;
  std::optional<std::uint32_t> mode = {};
  std::optional<std::int64_t> mtime_ns = {};
  std::optional<bool> parents = {};
  std::optional<bool> append = {};
  std::optional<bool> sync = {};
  std::optional<std::string> user = {};
  std::optional<bool> force = {};
  std::optional<std::uint64_t> size = {};
  std::optional<std::string> sha256 = {};
  std::optional<Preserve> preserve = {};
  std::optional<bool> sparse = {};  ///< What the offsets of the pieces pass over is a hole.
  std::optional<std::string> upload_id = {};  ///< Lets a later call go on after a reset.
  std::optional<std::string> hash = {};       ///< As `fs.hash` would give it for the whole file.
  std::optional<std::string> hash_key = {};
};
BOOST_DESCRIBE_STRUCT(UploadParams, (),
                      (path, mode, mtime_ns, parents, append, sync, user, force, size, sha256,
                       preserve, sparse, upload_id, hash, hash_key))

struct DownloadParams {
  Bytes path;
  std::optional<std::uint64_t> offset = {};
  std::optional<std::string> user = {};
  std::optional<bool> sparse = {};
};
BOOST_DESCRIBE_STRUCT(DownloadParams, (), (path, offset, user, sparse))

/// The first result of `fs.download`, which describes the file.
struct DownloadStart : FileEntry {
  std::optional<bool> size_unknown = {};  ///< As under /proc. Otherwise no byte past `size` comes.
  std::optional<bool> sparse = {};        ///< It has holes, which will be left out.
};
BOOST_DESCRIBE_STRUCT(DownloadStart, (FileEntry), (size_unknown, sparse))

struct MkdirParams {
  Bytes path;
  std::optional<std::uint32_t> mode = {};
  std::optional<bool> parents = {};
  std::optional<std::string> user = {};
};
BOOST_DESCRIBE_STRUCT(MkdirParams, (), (path, mode, parents, user))

struct RemoveParams {
  Bytes path;
  std::optional<bool> recursive = {};
  std::optional<std::string> user = {};
};
BOOST_DESCRIBE_STRUCT(RemoveParams, (), (path, recursive, user))

struct RenameParams {
  Bytes from;
  Bytes to;
  std::optional<std::string> user = {};
  std::optional<bool> no_replace = {};
};
BOOST_DESCRIBE_STRUCT(RenameParams, (), (from, to, user, no_replace))

struct SymlinkParams {
  Bytes path;
  Bytes target;
  std::optional<std::string> user = {};
  std::optional<bool> force = {};
};
BOOST_DESCRIBE_STRUCT(SymlinkParams, (), (path, target, user, force))

struct SetParams {
  Bytes path;
  std::optional<std::uint32_t> mode = {};
  std::optional<std::uint32_t> uid = {};
  std::optional<std::uint32_t> gid = {};
  std::optional<std::int64_t> mtime_ns = {};
  std::optional<std::string> user = {};
  std::optional<std::string> owner = {};
  std::optional<bool> recursive = {};
  std::optional<FileType> type = {};  ///< If the file is of another, the call fails.
  std::optional<Preserve> preserve = {};
};
BOOST_DESCRIBE_STRUCT(SetParams, (),
                      (path, mode, uid, gid, mtime_ns, user, owner, recursive, type, preserve))

struct WatchParams {
  Bytes path;
  std::optional<bool> recursive = {};
  std::optional<std::string> user = {};
};
BOOST_DESCRIBE_STRUCT(WatchParams, (), (path, recursive, user))

}  // namespace methods
}  // namespace bellhop
