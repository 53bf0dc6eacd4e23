#include "library/fs/file_calls.hpp"
#include "library/needs_feature.hpp"
#include "library/open_as.hpp"
#include "library/reject.hpp"
#include "methods/fs.hpp"

#include <bellhop/agent.hpp>

#include <fmt/format.h>

namespace bellhop {
namespace {

/// After a step that failed or was cancelled, the upload is over, or `finish` could put a file in
/// place that lacks some of its bytes.
asio::awaitable<void> or_cancel(ClientStream& stream, asio::awaitable<void> step) {
  try {
    co_await std::move(step);
  } catch (...) {
    stream.cancel();
    throw;
  }
}

asio::awaitable<void> end_and_wait(ClientStream& stream) {
  stream.end();
  co_await stream.wait();
}

}  // namespace

Upload::Upload() noexcept = default;

asio::awaitable<void> Upload::write(std::string bytes) {
  return or_cancel(stream_, stream_.write("data", std::move(bytes)));
}

asio::awaitable<void> Upload::finish() { return or_cancel(stream_, end_and_wait(stream_)); }

Download::Download() noexcept = default;

Download::Download(ClientStream stream, const methods::DownloadParams& params)
    : stream_(std::move(stream)),
      path_(params.path),
      start_(from_result<methods::DownloadStart>(stream_.start_result())),
      has_holes_(params.sparse == true && start_.sparse == true && !size_unknown()),
      position_(params.offset.value_or(0)),
      end_(size_unknown() ? UINT64_MAX : std::max(start_.size, position_)) {}

asio::awaitable<std::optional<std::string>> Download::read() {
  while (std::optional<Chunk> chunk = co_await stream_.read()) {
    if (chunk->channel != "data") continue;
    const std::uint64_t offset = has_holes_ ? chunk->offset.value_or(position_) : position_;
    if (offset < position_) {
      reject_reply(fmt::format("the agent sent the pieces of {} out of order", path_.str()));
    }
    if (offset > end_ || chunk->bytes.size() > end_ - offset) {
      reject_reply(fmt::format("the agent sent more of {} than the {} bytes it announced",
                               path_.str(), start_.size));
    }
    position_ = offset + chunk->bytes.size();
    co_return std::move(chunk->bytes);
  }
  if (position_ < end_ && !size_unknown() && !has_holes_) {
    reject(Errc::io, fmt::format("read {}: it shrank meanwhile", path_.str()));
  }
  co_await stream_.wait();
  if (has_holes_) position_ = end_;
  co_return std::nullopt;
}

void Download::reject_reply(std::string message) {
  stream_ = ClientStream();
  reject(Errc::bad_reply, std::move(message));
}

asio::awaitable<Upload> Agent::upload(Bytes path, const WriteOptions& options) const {
  const auto request = request_for(std::move(path), options);
  return open_as<Upload>(open(methods::fs_upload, request, single_call(options)));
}

asio::awaitable<Download> Agent::download(Bytes path, const DownloadOptions& options) const {
  const auto request = request_for(std::move(path), options);
  auto opening = open_as<Download>(
      open(methods::fs_download, request, single_call(options).window(download_window)), request);
  if (!request.sparse) return opening;
  return needing_feature(*this, methods::copy_feature, "a sparse download", std::move(opening));
}

asio::awaitable<FileWatch> Agent::watch(Bytes path, const WatchOptions& options) const {
  const auto request = request_for(std::move(path), options);
  return open_as<FileWatch>(open(methods::fs_watch, request, single_call(options)));
}

}  // namespace bellhop
