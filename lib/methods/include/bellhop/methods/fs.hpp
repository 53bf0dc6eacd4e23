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

struct DirEntry : FileEntry {
  Bytes name;
};
BOOST_DESCRIBE_STRUCT(DirEntry, (FileEntry), (name))

namespace methods {

inline constexpr std::size_t max_read_bytes = 2 << 20;

/// The result is `exists`, with the fields of an `FileEntry` beside it if that is true.
struct StatParams {
  Bytes path;
  std::optional<bool> follow;
};
BOOST_DESCRIBE_STRUCT(StatParams, (), (path, follow))

struct ListParams {
  Bytes path;
  std::optional<Bytes> after;
  std::optional<std::uint64_t> limit;
};
BOOST_DESCRIBE_STRUCT(ListParams, (), (path, after, limit))

struct ListResult {
  std::vector<DirEntry> entries;
  std::optional<Bytes> next;
};
BOOST_DESCRIBE_STRUCT(ListResult, (), (entries, next))

struct ReadParams {
  Bytes path;
  std::optional<std::uint64_t> offset;
  std::optional<std::uint64_t> len;
  std::optional<bool> raw;
};
BOOST_DESCRIBE_STRUCT(ReadParams, (), (path, offset, len, raw))

struct ReadResult {
  std::uint64_t size = 0;
  bool eof = false;
  std::optional<std::string> bytes;  ///< In base64, unless they travel as the body.
};
BOOST_DESCRIBE_STRUCT(ReadResult, (), (size, eof, bytes))

struct WriteParams {
  Bytes path;
  std::optional<std::string> bytes;  ///< In base64, unless they travel as the body.
  std::optional<std::uint32_t> mode;
  std::optional<std::int64_t> mtime_ns;
  std::optional<bool> parents;
  std::optional<bool> append;
  std::optional<bool> sync;
};
BOOST_DESCRIBE_STRUCT(WriteParams, (), (path, bytes, mode, mtime_ns, parents, append, sync))

struct WriteResult {
  std::uint64_t bytes_written = 0;
};
BOOST_DESCRIBE_STRUCT(WriteResult, (), (bytes_written))

}  // namespace methods
}  // namespace bellhop
