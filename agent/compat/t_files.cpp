#include "compat/t_files.hpp"

#include "compat/listing.hpp"
#include "compat/payload.hpp"
#include "compat/replies.hpp"
#include "methods/fs.hpp"
#include "os/directory.hpp"
#include "runtime/params.hpp"
#include "support/number.hpp"

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

namespace bellhop::agent::compat {
namespace {

constexpr std::size_t download_piece_bytes = 128 << 10;

struct TPath {
  Bytes path;
};
BOOST_DESCRIBE_STRUCT(TPath, (), (path))

struct TPut {
  Bytes path;
  std::uint64_t size = 0;
  std::optional<std::string> perm;
};
BOOST_DESCRIBE_STRUCT(TPut, (), (path, size, perm))

struct TRename {
  Bytes from;
  Bytes to;
};
BOOST_DESCRIBE_STRUCT(TRename, (), (from, to))

template <class Params>
Params given(CompatRequest& request) {
  return from_params<Params>(request.take_params());
}

asio::awaitable<void> call_and_confirm(CompatRequest& request, std::string method,
                                       json::object params) {
  co_await request.call(std::move(method), std::move(params));
  request.reply(json::object());
}

std::optional<std::uint32_t> parse_perm(const std::optional<std::string>& perm) {
  if (!perm) return std::nullopt;
  const auto mode = parse_number(*perm, 07777U, 8);
  if (!mode) reject_param("perm", "must be octal digits, up to 7777");
  return mode;
}

/// Gives true if the stream has ended, and false once `bytes` has passed `enough`.
asio::awaitable<bool> read_ahead(CompatRequest& request, LocalCall& download, std::size_t enough,
                                 std::string& bytes) {
  while (bytes.size() <= enough) {
    const std::optional<Chunk> chunk = co_await download.read();
    if (!chunk) co_return true;
    request.reserve(chunk->bytes.size());
    bytes += chunk->bytes;
  }
  co_return false;
}

asio::awaitable<bool> leads_to_folder(CompatRequest& request, Bytes link) {
  try {
    json::object target = co_await request.call("fs.stat", params("path", link));
    co_return target["is_dir"] == true;
  } catch (const Error& error) {
    if (error.errno_name().empty() && error.errc() != Errc::permission_denied) throw;
    co_return false;  // It loops, or leads where the agent may not look.
  }
}

asio::awaitable<std::string> format_t_entry(CompatRequest& request, const Bytes& directory,
                                            const DirEntry& entry) {
  bool link_target_dir = false;
  if (entry.type == FileType::symlink) {
    link_target_dir = co_await leads_to_folder(request, join_path(directory.str(), entry.name));
  }
  const char* type = entry.is_dir ? "dir" : "file";
  const auto mtime =
      std::chrono::floor<std::chrono::seconds>(std::chrono::nanoseconds(entry.mtime_ns));
  co_return json::serialize(params("name", entry.name,                                       //
                                   "type", entry.type == FileType::symlink ? "link" : type,  //
                                   "link_target_dir", link_target_dir,                       //
                                   "size", entry.size,                                       //
                                   "perm", fmt::format("{:o}", entry.mode),                  //
                                   "mtime", mtime.count()));
}

}  // namespace

/// The size has to come first, so a file is held back for as long as is cheap, in case it shrinks.
/// One of the kernel's, which has no size, is held back whole.
asio::awaitable<void> get_file(CompatRequest& request) {
  const Bytes path = given<TPath>(request).path;
  LocalCall download = request.open("fs.download", params("path", path), download_piece_bytes);
  co_await download.wait_for_start();
  const auto file = from_result<methods::DownloadStart>(download.start_result());

  std::string head;
  const std::size_t enough = file.size_unknown ? limits::max_frame_bytes : limits::max_data_bytes;
  const bool is_whole = co_await read_ahead(request, download, enough, head);
  if (!is_whole && file.size_unknown) {
    throw Error(Errc::too_large,
                fmt::format("read {}: it has no size, and holds over 4 MiB", path.str()));
  }

  const std::uint64_t size = is_whole ? head.size() : file.size;
  request.reply(params("size", size), "file_data");
  request.promise_trailer(size);
  std::uint64_t sent = head.size();
  co_await request.write_trailer(std::move(head));
  while (std::optional<Chunk> chunk = co_await download.read()) {
    sent += chunk->bytes.size();
    co_await request.write_trailer(std::move(chunk->bytes));
  }
  // Padding would keep the connection, and the host would take it for the file's contents.
  if (sent < size) throw Error(Errc::io, fmt::format("read {}: it shrank meanwhile", path.str()));
}

asio::awaitable<void> put_file(CompatRequest& request) {
  const auto put = given<TPut>(request);
  return upload_and_confirm(
      request, "fs.upload",
      params("path", put.path, "size", put.size, "mode", parse_perm(put.perm), "parents", true));
}

asio::awaitable<void> upload_and_confirm(CompatRequest& request, std::string method,
                                         json::object params) {
  co_await upload_payload(request, std::move(method), std::move(params));
  request.reply(json::object());
}

asio::awaitable<void> list_files(CompatRequest& request) {
  const Bytes path = given<TPath>(request).path;
  const FormatEntry format_entry = [&](const DirEntry& entry) {
    return format_t_entry(request, path, entry);
  };
  const std::string entries = co_await list_whole(request, params("path", path), format_entry, "");

  request.reply_encoded(t_reply("ok", request.id(), [&](JsonWriter& writer) {
    writer.key("entries").raw("[");
    writer.raw(entries);
    writer.raw("]");
  }));
}

asio::awaitable<void> make_folder(CompatRequest& request) {
  const Bytes path = given<TPath>(request).path;
  return call_and_confirm(request, "fs.mkdir", params("path", path, "parents", true));
}

asio::awaitable<void> delete_file(CompatRequest& request) {
  const Bytes path = given<TPath>(request).path;
  return call_and_confirm(request, "fs.remove", params("path", path, "recursive", true));
}

asio::awaitable<void> rename_file(CompatRequest& request) {
  const auto names = given<TRename>(request);
  return call_and_confirm(request, "fs.rename",
                          params("from", names.from, "to", names.to, "no_replace", true));
}

}  // namespace bellhop::agent::compat
