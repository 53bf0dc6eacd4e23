#include "library/fs/resumable_upload.hpp"

#include "library/random_name.hpp"
#include "library/reject.hpp"
#include "os/content_hash.hpp"

#include <fmt/format.h>

namespace bellhop {

ResumableUpload::ResumableUpload(Client agent, methods::UploadParams params)
    : agent_(std::move(agent)), params_(std::move(params)) {
  params_.hash_key = ContentHash::make_key();
  start_over();
}

void ResumableUpload::start_over() {
  furthest_offset_ = 0;
  params_.upload_id = random_name();
}

asio::awaitable<std::uint64_t> ResumableUpload::open(std::optional<std::string> hash,
                                                     CallOptions options) {
  params_.hash = std::move(hash);
  // The earlier call is dropped only afterwards, since to cancel it would end the upload.
  stream_ = co_await agent_.open(methods::fs_upload, params_, std::move(options));
  const std::uint64_t offset = stream_.start().offset.value_or(0);
  if (offset > std::max(furthest_offset_, params_.size.value_or(0))) {
    reject(Errc::bad_reply,
           fmt::format("the agent has more of {} than was sent", params_.path.str()));
  }
  co_return offset;
}

asio::awaitable<void> ResumableUpload::write(std::uint64_t offset, std::string bytes) {
  furthest_offset_ = std::max(furthest_offset_, offset + bytes.size());
  return stream_.write_at("data", std::move(bytes), offset);
}

asio::awaitable<methods::WriteResult> ResumableUpload::finish() {
  stream_.end();
  return stream_.wait();
}

}  // namespace bellhop
