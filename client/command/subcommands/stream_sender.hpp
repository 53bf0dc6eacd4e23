#pragma once

#include "command/subcommands/stream_steps.hpp"
#include "library/fs/resumable_upload.hpp"
#include "os/content_hash.hpp"

namespace bellhop::command {

/// Uploads a stream that cannot be read again. So it keeps the last bytes, which a reset may lose.
class StreamSender {
 public:
  StreamSender(const Context& context, Duration patience, methods::UploadParams params)
      : context_(context), steps_(context, patience), upload_(context.agent, std::move(params)) {}

  asio::awaitable<void> open();

  /// It takes at most `limits::max_data_bytes` at a time. While there is nothing to send, call it
  /// now and then with no bytes, since the agent keeps an upload only for a while after a reset.
  asio::awaitable<void> write(std::string_view bytes);

  asio::awaitable<void> finish();

 private:
  asio::awaitable<void> send(bool is_last);
  asio::awaitable<void> reopen(bool is_last);

  const Context& context_;
  StreamSteps steps_;
  ResumableUpload upload_;
  ContentHash hash_{upload_.hash_key()};
  std::string ring_;  // The last bytes, each at its offset modulo the ring's full size.
  std::uint64_t size_ = 0;
  std::uint64_t sent_ = 0;
  std::uint64_t arrived_ = 0;  // The most that the guest has said it has.
  bool is_open_ = false;
  bool was_resumed_ = false;
};

}  // namespace bellhop::command
