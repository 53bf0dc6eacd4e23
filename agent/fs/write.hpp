#pragma once

#include "fs/file_call_context.hpp"
#include "methods/fs.hpp"
#include "os/atomic_file.hpp"
#include "support/content_check.hpp"

/// Writes files. A write takes effect whole or not at all, and leaves nothing behind if it fails.
/// Once its call is over, it can no longer take effect after a later write to the same file.
namespace bellhop::agent::fs {

void write(const FileCallContext& context, const methods::UploadParams& params,
           std::string_view bytes);

/// A write whose bytes come in pieces. Nothing shows before `finish`, not even a parent directory.
class UploadWriter {
 public:
  /// Throws at once for any fault that `finish` would be sure to meet.
  UploadWriter(FileCallContext& context, const methods::UploadParams& params);

  void add(std::string_view bytes);
  void finish();

 private:
  FileCallContext& context_;
  const methods::UploadParams& params_;
  std::optional<AtomicFile> new_file_;
  std::string held_;  // If there is no temporary file, as for a file of the kernel's.
  ContentCheck check_;
};

}  // namespace bellhop::agent::fs
