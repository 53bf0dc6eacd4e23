#pragma once

#include <bellhop/codec.hpp>
#include <bellhop/method.hpp>
#include <bellhop/methods/fs.hpp>

#include <chrono>
#include <vector>

namespace bellhop::methods {

inline constexpr std::size_t max_read_bytes = 2 << 20;

/// In the `features` of an agent whose writes and links take `force`.
inline constexpr const char* force_feature = "fs.force";

/// What a client asks for first, to read a whole file. A longer one is downloaded from its start.
inline constexpr std::size_t first_read_bytes = 128 << 10;

/// In the `features` of an agent whose renames take `no_replace`.
inline constexpr const char* no_replace_feature = "fs.no_replace";

/// The default deadline of one file call that may have much to do.
inline constexpr std::chrono::minutes long_file_call(10);

/// On the wire it is `exists`, with the fields of the entry beside that.
struct StatResult {
  std::optional<FileEntry> entry;
};
void tag_invoke(json::value_from_tag tag, json::value& into, const StatResult& result);
StatResult tag_invoke(json::value_to_tag<StatResult> tag, const json::value& from);

struct ListParams {
  Bytes path;
  std::optional<Bytes> after;
  std::optional<std::uint64_t> limit;
  std::optional<std::string> user = {};
};
BOOST_DESCRIBE_STRUCT(ListParams, (), (path, after, limit, user))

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
  std::optional<std::string> user = {};
};
BOOST_DESCRIBE_STRUCT(ReadParams, (), (path, offset, len, raw, user))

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
  std::optional<std::string> user = {};
  std::optional<bool> force = {};
};
BOOST_DESCRIBE_STRUCT(WriteParams, (),
                      (path, bytes, mode, mtime_ns, parents, append, sync, user, force))

struct WriteResult {
  std::uint64_t bytes_written = 0;
};
BOOST_DESCRIBE_STRUCT(WriteResult, (), (bytes_written))

struct DownloadResult {
  std::uint64_t bytes_read = 0;
};
BOOST_DESCRIBE_STRUCT(DownloadResult, (), (bytes_read))

/// All of a write but its bytes.
inline UploadParams as_upload(const WriteParams& write) {
  return {write.path,   write.mode, write.mtime_ns, write.parents,
          write.append, write.sync, write.user,     write.force};
}

/// The params of a write whose bytes are the body. It has no `size` or `sha256`.
inline WriteParams as_write(const UploadParams& upload) {
  return {upload.path,   std::nullopt, upload.mode, upload.mtime_ns, upload.parents,
          upload.append, upload.sync,  upload.user, upload.force};
}

inline constexpr MethodTraits fs_traits{.group = "fs", .retry_when_busy = true};

inline constexpr Method<StatParams, StatResult> fs_stat{"fs.stat", fs_traits};
inline constexpr Method<ListParams, ListResult> fs_list{"fs.list", fs_traits};
inline constexpr Method<ReadParams, ReadResult> fs_read{"fs.read", fs_traits};
inline constexpr Method<WriteParams, WriteResult> fs_write{
    "fs.write", {.group = "fs", .takes_body = true, .retry_when_busy = true}};
inline constexpr Method<MkdirParams> fs_mkdir{"fs.mkdir", fs_traits};
inline constexpr Method<RemoveParams> fs_remove{"fs.remove", fs_traits};
inline constexpr Method<RenameParams> fs_rename{"fs.rename",
                                                {.group = "fs", .deadline = long_file_call}};
inline constexpr Method<SymlinkParams> fs_symlink{"fs.symlink", fs_traits};
inline constexpr Method<SetParams> fs_set{"fs.set", fs_traits};
inline constexpr StreamMethod<DownloadParams, DownloadResult, DownloadStart> fs_download{
    "fs.download", fs_traits};
inline constexpr StreamMethod<UploadParams, WriteResult> fs_upload{"fs.upload", fs_traits};
inline constexpr MessageMethod<WatchParams, void, FileEvent> fs_watch{"fs.watch", fs_traits,
                                                                      "events"};

}  // namespace bellhop::methods
