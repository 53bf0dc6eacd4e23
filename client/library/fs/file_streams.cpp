#include "library/fs/file_calls.hpp"
#include "library/open_as.hpp"
#include "library/reject.hpp"
#include "methods/fs.hpp"

#include <bellhop/agent.hpp>

#include <fmt/format.h>

namespace bellhop {
namespace {

/// With less, a fast connection runs dry while the agent waits for credit.
constexpr std::size_t download_window = 2 << 20;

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
      left_(size_unknown() ? UINT64_MAX
                           : start_.size - std::min(start_.size, params.offset.value_or(0))) {}

asio::awaitable<std::optional<std::string>> Download::read() {
  while (std::optional<Chunk> chunk = co_await stream_.read()) {
    if (chunk->channel != "data") continue;
    if (chunk->bytes.size() > left_) {
      stream_ = ClientStream();
      reject(Errc::bad_reply,
             fmt::format("the agent sent more of {} than the {} bytes it announced", path_.str(),
                         start_.size));
    }
    left_ -= chunk->bytes.size();
    co_return std::move(chunk->bytes);
  }
  if (left_ > 0 && !size_unknown()) {
    reject(Errc::io, fmt::format("read {}: it shrank meanwhile", path_.str()));
  }
  co_await stream_.wait();
  co_return std::nullopt;
}

asio::awaitable<Upload> Agent::upload(Bytes path, const WriteOptions& options) const {
  const auto request = request_for(std::move(path), options);
  return open_as<Upload>(open(methods::fs_upload, request, single_call(options)));
}

asio::awaitable<Download> Agent::download(Bytes path, const DownloadOptions& options) const {
  const auto request = request_for(std::move(path), options);
  return open_as<Download>(
      open(methods::fs_download, request, single_call(options).window(download_window)), request);
}

asio::awaitable<FileWatch> Agent::watch(Bytes path, const WatchOptions& options) const {
  const auto request = request_for(std::move(path), options);
  return open_as<FileWatch>(open(methods::fs_watch, request, single_call(options)));
}

}  // namespace bellhop
