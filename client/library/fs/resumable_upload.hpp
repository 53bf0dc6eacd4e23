#pragma once

#include "methods/fs.hpp"

#include <bellhop/client.hpp>

namespace bellhop {

/// An upload that can go on in a new call after a reset. Dropping it abandons the upload.
class ResumableUpload {
 public:
  /// More than an agent lets be on its way or wait unwritten, and so the most that a reset can
  /// lose.
  static constexpr std::size_t max_bytes_in_flight = 4 << 20;

  ResumableUpload(Client agent, methods::UploadParams params);

  /// The key with which to make a `ContentHash` for `open`.
  const std::string& hash_key() const { return *params_.hash_key; }

  /// Makes the first call, or a later one, and gives the offset from which to write. With `hash`,
  /// the agent puts the file in place only if that is its `ContentHash`.
  asio::awaitable<std::uint64_t> open(std::optional<std::string> hash, CallOptions options);

  /// Makes the next call that of a new upload.
  void start_over();

  /// What the offsets pass over is a hole, if the params say `sparse`.
  asio::awaitable<void> write(std::uint64_t offset, std::string bytes);

  asio::awaitable<methods::WriteResult> finish();

  /// The end of the furthest bytes that were written, though they may not have arrived.
  std::uint64_t furthest_offset() const { return furthest_offset_; }

 private:
  Client agent_;
  methods::UploadParams params_;
  TypedStream<methods::WriteResult, methods::UploadStart> stream_;
  std::uint64_t furthest_offset_ = 0;
};

}  // namespace bellhop
