#pragma once

#include <bellhop/codec.hpp>
#include <bellhop/method.hpp>
#include <bellhop/methods/fs.hpp>

#include <chrono>
#include <memory>
#include <vector>

namespace bellhop::methods {

inline constexpr std::size_t max_read_bytes = 2 << 20;
inline constexpr std::uint64_t max_list_page = 10'000;
inline constexpr std::size_t max_listed_paths = 32;

/// The most files that one read or write takes besides its first.
inline constexpr std::size_t max_more_files = 63;

/// In the `features` of an agent whose writes and links take `force`.
inline constexpr const char* force_feature = "fs.force";

/// What a client asks for first, to read a whole file. A longer one is downloaded from its start.
inline constexpr std::size_t first_read_bytes = 128 << 10;

/// In the `features` of an agent whose renames take `no_replace`.
inline constexpr const char* no_replace_feature = "fs.no_replace";

/// In the `features` of an agent that has all that a faithful copy of a tree needs.
inline constexpr const char* copy_feature = "fs.copy";

/// The default deadline of one file call that may have much to do.
inline constexpr std::chrono::minutes long_file_call(10);

enum class SpecialType : std::uint8_t { fifo, socket, character_device, block_device };
BOOST_DESCRIBE_ENUM(SpecialType, fifo, socket, character_device, block_device)

/// A FIFO, a socket or a device.
struct SpecialFile {
  SpecialType type = SpecialType::fifo;
  std::uint32_t device_major = 0;
  std::uint32_t device_minor = 0;

  bool operator==(const SpecialFile&) const = default;
};
BOOST_DESCRIBE_STRUCT(SpecialFile, (), (type, device_major, device_minor))

/// What a copy needs to know of a file beyond its `FileEntry`. Most files have none of it.
struct FileDetails {
  std::optional<std::string> inode = {};  ///< For a file with several names: the same under each.
  std::optional<SpecialFile> special = {};
  std::optional<bool> sparse = {};
  std::optional<std::vector<Xattr>> xattrs = {};  ///< Sorted by name.
  std::optional<Bytes> xattrs_error = {};         ///< Why some of them are missing.

  bool operator==(const FileDetails&) const = default;
};
BOOST_DESCRIBE_STRUCT(FileDetails, (), (inode, special, sparse, xattrs, xattrs_error))

/// On the wire it is `exists`, with the fields of the entry and the others beside that.
struct StatResult {
  std::optional<FileEntry> entry;
  std::optional<FileDetails> details = {};
  std::optional<Bytes> absolute_path = {};  ///< If the path was not given so.
};
void tag_invoke(json::value_from_tag tag, json::value& into, const StatResult& result);
StatResult tag_invoke(json::value_to_tag<StatResult> tag, const json::value& from);

struct ListParams {
  Bytes path;
  std::optional<Bytes> after;
  std::optional<std::uint64_t> limit;
  std::optional<std::string> user = {};
  std::optional<XattrSet> details = {};
  std::optional<std::vector<Bytes>> more_paths = {};
};
BOOST_DESCRIBE_STRUCT(ListParams, (), (path, after, limit, user, details, more_paths))

/// An entry of a directory, with its details if those were asked for.
struct ListEntry : DirEntry {
  std::shared_ptr<FileDetails> details = {};  ///< Null for most, which keeps a long listing small.
};

/// The fields that few entries have, for the entry at `index`.
struct RareFields {
  std::uint32_t index = 0;
  std::optional<Bytes> target;
  std::optional<FileDetails> details;
};
BOOST_DESCRIBE_STRUCT(RareFields, (), (index, target, details))

/// A page with details, as an array for each field. To compare two large trees would otherwise
/// spend half its time on JSON objects.
struct ListColumns {
  void reserve(std::size_t count);
  void add(ListEntry entry);

  /// Throws `bad_reply` if the arrays do not fit together.
  std::vector<ListEntry> take_entries();

  std::vector<Bytes> name;
  std::vector<FileType> type;
  std::vector<std::uint64_t> size;
  std::vector<std::uint32_t> mode;
  std::vector<std::uint32_t> uid;
  std::vector<std::uint32_t> gid;
  std::vector<std::int64_t> mtime_ns;
  std::vector<RareFields> rare;
};
BOOST_DESCRIBE_STRUCT(ListColumns, (), (name, type, size, mode, uid, gid, mtime_ns, rare))

/// The start of one of the `more_paths` of a listing.
struct FirstPage {
  ListColumns columns;
  std::optional<Bytes> next;
};
BOOST_DESCRIBE_STRUCT(FirstPage, (), (columns, next))

struct ListResult {
  std::vector<DirEntry> entries;
  std::optional<Bytes> next;
  std::optional<ListColumns> columns = {};  ///< With `details`, in place of `entries`.
  std::optional<std::vector<FirstPage>> more_pages = {};  ///< As many as there was room for.
};
BOOST_DESCRIBE_STRUCT(ListResult, (), (entries, next, columns, more_pages))

struct ReadParams {
  Bytes path;
  std::optional<std::uint64_t> offset;
  std::optional<std::uint64_t> len;
  std::optional<bool> raw;
  std::optional<std::string> user = {};
  std::optional<std::vector<Bytes>> more_paths = {};
};
BOOST_DESCRIBE_STRUCT(ReadParams, (), (path, offset, len, raw, user, more_paths))

struct ReadResult {
  std::uint64_t size = 0;
  bool eof = false;
  std::optional<std::string> bytes;  ///< In base64, unless they travel as the body.
  /// Of the `more_paths` that it read. Their bytes follow those of `path`.
  std::optional<std::vector<std::uint64_t>> more_sizes = {};
};
BOOST_DESCRIBE_STRUCT(ReadResult, (), (size, eof, bytes, more_sizes))

/// One of the `more_files` of a write. Their bytes follow those of its first file.
struct FileToWrite {
  Bytes path;
  std::uint64_t size = 0;
  std::optional<std::uint32_t> mode = {};
  std::optional<std::int64_t> mtime_ns = {};
  std::optional<Preserve> preserve = {};
};
BOOST_DESCRIBE_STRUCT(FileToWrite, (), (path, size, mode, mtime_ns, preserve))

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
  std::optional<Preserve> preserve = {};
  std::optional<std::vector<FileToWrite>> more_files = {};
};
BOOST_DESCRIBE_STRUCT(WriteParams, (),
                      (path, bytes, mode, mtime_ns, parents, append, sync, user, force, preserve,
                       more_files))

/// For each part of a `Preserve` that was refused, a sentence that says why.
using Refusals = std::vector<Bytes>;

struct SetResult {
  std::optional<Refusals> not_kept = {};
};
BOOST_DESCRIBE_STRUCT(SetResult, (), (not_kept))

struct WriteResult {
  std::uint64_t bytes_written = 0;
  std::optional<Refusals> not_kept = {};
  std::optional<std::vector<SetResult>> more_results = {};  ///< Of the `more_files` that it wrote.
};
BOOST_DESCRIBE_STRUCT(WriteResult, (), (bytes_written, not_kept, more_results))

struct UploadStart {
  std::optional<std::uint64_t> offset = {};  ///< With an `upload_id`: where the bytes are to go on.
};
BOOST_DESCRIBE_STRUCT(UploadStart, (), (offset))

struct HashParams {
  Bytes path;
  std::string hash_key;
  std::optional<std::uint64_t> offset = {};
  std::optional<std::uint64_t> len = {};
  std::optional<std::string> user = {};
};
BOOST_DESCRIBE_STRUCT(HashParams, (), (path, hash_key, offset, len, user))

struct HashResult {
  std::string hash;
};
BOOST_DESCRIBE_STRUCT(HashResult, (), (hash))

struct LinkParams {
  Bytes path;
  Bytes target;  ///< The path of the file that gets another name.
  std::optional<std::string> user = {};
};
BOOST_DESCRIBE_STRUCT(LinkParams, (), (path, target, user))

struct MknodParams {
  Bytes path;
  SpecialFile special;
  std::optional<std::string> user = {};
};
BOOST_DESCRIBE_STRUCT(MknodParams, (), (path, special, user))

struct DownloadResult {
  std::uint64_t bytes_read = 0;
};
BOOST_DESCRIBE_STRUCT(DownloadResult, (), (bytes_read))

/// All of a write but its bytes.
inline UploadParams as_upload(const WriteParams& write) {
  return {.path = write.path,
          .mode = write.mode,
          .mtime_ns = write.mtime_ns,
          .parents = write.parents,
          .append = write.append,
          .sync = write.sync,
          .user = write.user,
          .force = write.force,
          .preserve = write.preserve};
}

/// The params of a write whose bytes are the body. It lacks those that only an upload has.
inline WriteParams as_write(const UploadParams& upload) {
  return {upload.path,   std::nullopt, upload.mode, upload.mtime_ns, upload.parents,
          upload.append, upload.sync,  upload.user, upload.force,    upload.preserve};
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
inline constexpr Method<LinkParams> fs_link{"fs.link", fs_traits};
inline constexpr Method<MknodParams> fs_mknod{"fs.mknod", fs_traits};
inline constexpr Method<SetParams, SetResult> fs_set{"fs.set", fs_traits};
inline constexpr Method<HashParams, HashResult> fs_hash{"fs.hash", fs_traits};
inline constexpr StreamMethod<DownloadParams, DownloadResult, DownloadStart> fs_download{
    "fs.download", fs_traits};
inline constexpr StreamMethod<UploadParams, WriteResult, UploadStart> fs_upload{"fs.upload",
                                                                                fs_traits};
inline constexpr MessageMethod<WatchParams, void, FileEvent> fs_watch{"fs.watch", fs_traits,
                                                                      "events"};

}  // namespace bellhop::methods
