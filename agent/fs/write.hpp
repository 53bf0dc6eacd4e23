#pragma once

#include "fs/file_call_context.hpp"
#include "fs/partial_uploads.hpp"
#include "methods/fs.hpp"

#include <bellhop/chunk.hpp>

#include <deque>

/// Writes files. A write takes effect whole or not at all, and leaves nothing behind if it fails.
/// Once its call is over, it can no longer take effect after a later write to the same file.
namespace bellhop::agent::fs {

methods::WriteResult write(const FileCallContext& context, const methods::UploadParams& params,
                           std::string_view bytes);

/// A write whose bytes come in pieces. Nothing shows before `finish`, not even a parent directory.
///
/// To hash a large file takes long. So `add` and `finish` each do a bounded part of their work, and
/// are called again until they are done.
class UploadWriter {
 public:
  /// Throws at once for any fault that `finish` would be sure to meet.
  UploadWriter(FileCallContext& context, const methods::UploadParams& params,
               const PartialUploads::Claim& claim);

  /// How much of the file an earlier call had received.
  std::uint64_t first_offset() const { return first_offset_; }

  /// Takes pieces from the front. It is done once there are none.
  void add(std::deque<Chunk>& pieces);

  /// It is done once it gives a result.
  std::optional<methods::WriteResult> finish();

 private:
  /// Gives whether the upload has reached `offset`.
  bool add_hole_up_to(PartialUpload& upload, std::uint64_t offset);
  void add_bytes(PartialUpload& upload, std::string_view bytes);
  void make_room_in_memory(std::uint64_t size);
  bool check_hash(PartialUpload& upload) const;
  methods::WriteResult publish(PartialUpload& upload);

  FileCallContext& context_;
  const methods::UploadParams& params_;
  const PartialUploads::Claim& claim_;
  std::uint64_t first_offset_ = 0;
  std::string held_;  // If there is no temporary file, as for a file of the kernel's.
};

}  // namespace bellhop::agent::fs
