#include "library/fs/file_calls.hpp"
#include "library/fs/pager.hpp"
#include "library/needs_feature.hpp"
#include "library/reject.hpp"
#include "methods/fs.hpp"
#include "support/suspend.hpp"

#include <bellhop/agent.hpp>
#include <bellhop/limits.hpp>

#include <fmt/format.h>

namespace bellhop {
namespace {

void check_size(std::size_t size, const ReadOptions& options, const Bytes& path) {
  if (size <= options.values().max_bytes) return;
  reject(Errc::too_large,
         fmt::format("{} would take over {} bytes; ReadOptions::max_bytes raises that", path.str(),
                     options.values().max_bytes));
}

asio::awaitable<std::optional<FileEntry>> to_entry(asio::awaitable<methods::StatResult> call) {
  methods::StatResult result = co_await std::move(call);
  co_return std::move(result.entry);
}

asio::awaitable<std::vector<DirEntry>> list_pages(Client agent, Bytes path, ReadOptions options) {
  const SharedDeadline shared_deadline(options.common().deadline);
  std::vector<DirEntry> entries;
  std::size_t size = 0;
  for (Pager pager(std::move(agent), path, options.common().user); !pager.is_done();) {
    std::vector<methods::ListEntry> page = co_await pager.next(shared_deadline.next_call());
    std::size_t page_size = 0;
    for (DirEntry& entry : page) {
      page_size += memory_of_entry(entry);
      entries.push_back(std::move(entry));
    }
    size += pager.is_done() ? page_size : std::max(page_size, Pager::min_page_bytes);
    check_size(size, options, path);
  }
  co_return entries;
}

asio::awaitable<FilePart> read_once(Client agent, methods::ReadParams request,
                                    CallOptions options) {
  Reply reply = co_await agent.call<Reply>(methods::fs_read, request, std::move(options));
  const auto result = from_result<methods::ReadResult>(reply.result);
  const std::size_t length = *request.len;
  if (reply.body.size() > length || (reply.body.size() < length && !result.eof)) {
    reject(Errc::bad_reply, fmt::format("the agent sent {} bytes of {} for a read of {}",
                                        reply.body.size(), request.path.str(), length));
  }
  FilePart part{std::move(reply.body), result.size, result.eof};
  co_return part;
}

/// A file that one read does not hold is downloaded from its start, since several reads could each
/// find another version of it.
asio::awaitable<std::string> read_whole(Agent agent, Bytes path, ReadOptions options) {
  const detail::FileValues& common = options.common();
  const Time end = expiry(Clock::now(), common.deadline.value_or(methods::long_file_call));
  FilePart part = co_await agent.read_part(path, 0, methods::first_read_bytes, options);
  check_size(part.bytes.size(), options, path);
  if (part.eof) co_return std::move(part.bytes);

  auto streaming = DownloadOptions().deadline(time_left(end));
  if (common.user) streaming.user(*common.user);
  Download download = co_await agent.download(path, streaming);
  if (!download.size_unknown()) check_size(download.entry().size, options, path);

  std::string& bytes = part.bytes;
  bytes.clear();
  while (const std::optional<std::string> more = co_await download.read()) {
    check_size(bytes.size() + more->size(), options, path);
    bytes += *more;
  }
  co_return std::move(bytes);
}

asio::awaitable<void> upload_whole(asio::awaitable<Upload> opening, std::string bytes) {
  Upload upload = co_await std::move(opening);
  co_await upload.write(std::move(bytes));
  co_await upload.finish();
}

}  // namespace

asio::awaitable<std::optional<FileEntry>> Agent::stat(Bytes path,
                                                      const StatOptions& options) const {
  const auto request = request_for(std::move(path), options);
  return to_entry(call(methods::fs_stat, request, single_call(options)));
}

asio::awaitable<std::vector<DirEntry>> Agent::list(Bytes path, const ReadOptions& options) const {
  return list_pages(*this, std::move(path), options);
}

asio::awaitable<std::string> Agent::read_file(Bytes path, const ReadOptions& options) const {
  return read_whole(*this, std::move(path), options);
}

asio::awaitable<FilePart> Agent::read_part(Bytes path, std::uint64_t offset, std::size_t length,
                                           const ReadOptions& options) const {
  return read_once(*this, {std::move(path), offset, length, true, options.common().user},
                   single_call(options));
}

asio::awaitable<void> Agent::write_file(Bytes path, std::string bytes,
                                        const WriteOptions& options) const {
  if (bytes.size() > limits::max_frame_bytes || options.values().size || options.values().sha256) {
    const auto bounded =
        WriteOptions(options).deadline(options.common().deadline.value_or(methods::long_file_call));
    return upload_whole(upload(std::move(path), bounded), std::move(bytes));
  }
  const methods::WriteParams request = as_write(request_for(std::move(path), options));
  return drop_result(call(methods::fs_write, request, single_call(options).body(std::move(bytes))));
}

asio::awaitable<void> Agent::mkdir(Bytes path, const MkdirOptions& options) const {
  const auto request = request_for(std::move(path), options);
  return call(methods::fs_mkdir, request, single_call(options));
}

asio::awaitable<void> Agent::remove(Bytes path, const RemoveOptions& options) const {
  const auto request = request_for(std::move(path), options);
  CallOptions bounded = single_call(options);
  if (request.recursive && !options.common().deadline) bounded.deadline(methods::long_file_call);
  return call(methods::fs_remove, request, std::move(bounded));
}

asio::awaitable<void> Agent::rename(Bytes from, Bytes to, const RenameOptions& options) const {
  methods::RenameParams request = options.values();
  request.from = std::move(from);
  request.to = std::move(to);
  request.user = options.common().user;
  return call(methods::fs_rename, request, single_call(options));
}

asio::awaitable<void> Agent::symlink(Bytes target, Bytes path,
                                     const SymlinkOptions& options) const {
  auto request = request_for(std::move(path), options);
  request.target = std::move(target);
  return call(methods::fs_symlink, request, single_call(options));
}

asio::awaitable<void> Agent::set_attributes(Bytes path, const Attributes& attributes) const {
  const auto request = request_for(std::move(path), attributes);
  CallOptions bounded = single_call(attributes);
  if (request.recursive && !attributes.common().deadline) bounded.deadline(methods::long_file_call);
  auto setting = drop_result(call(methods::fs_set, request, std::move(bounded)));
  if (!request.recursive && !request.owner) return setting;
  return needing_feature(*this, methods::copy_feature,
                         "a change to a whole tree, or by an owner's name", std::move(setting));
}

}  // namespace bellhop
