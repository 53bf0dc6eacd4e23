#pragma once

#include <bellhop/bytes.hpp>

#include <boost/describe/class.hpp>
#include <boost/describe/enum.hpp>

#include <cstdint>
#include <optional>
#include <string>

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

struct StatParams {
  Bytes path;
  std::optional<bool> follow;
  std::optional<std::string> user = {};
};
BOOST_DESCRIBE_STRUCT(StatParams, (), (path, follow, user))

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
};
BOOST_DESCRIBE_STRUCT(UploadParams, (),
                      (path, mode, mtime_ns, parents, append, sync, user, force, size, sha256))

struct DownloadParams {
  Bytes path;
  std::optional<std::uint64_t> offset = {};
  std::optional<std::string> user = {};
};
BOOST_DESCRIBE_STRUCT(DownloadParams, (), (path, offset, user))

/// The first result of `fs.download`, which describes the file.
struct DownloadStart : FileEntry {
  std::optional<bool> size_unknown = {};  ///< As under /proc. Otherwise no byte past `size` comes.
};
BOOST_DESCRIBE_STRUCT(DownloadStart, (FileEntry), (size_unknown))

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
};
BOOST_DESCRIBE_STRUCT(SetParams, (), (path, mode, uid, gid, mtime_ns, user))

struct WatchParams {
  Bytes path;
  std::optional<bool> recursive = {};
  std::optional<std::string> user = {};
};
BOOST_DESCRIBE_STRUCT(WatchParams, (), (path, recursive, user))

}  // namespace methods
}  // namespace bellhop
