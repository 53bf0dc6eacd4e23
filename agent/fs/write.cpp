#include "fs/write.hpp"

#include "fs/destination.hpp"
#include "methods/fs.hpp"
#include "os/posix.hpp"

#include <bellhop/limits.hpp>

namespace bellhop::agent::fs {

void write(const FileCallContext& context, const methods::UploadParams& params,
           std::string_view bytes) {
  retry_if_parents_vanish(params.parents, [&] {
    Destination destination(context, params, ResolvedPath::Parents::made);
    if (destination.is_pseudo()) {
      destination.write_to_kernel(bytes);
    } else if (params.append.value_or(false)) {
      destination.append(bytes);
    } else {
      destination.write(bytes);
    }
  });
}

UploadWriter::UploadWriter(FileCallContext& context, const methods::UploadParams& params)
    : context_(context), params_(params), check_(params.path.str(), params.size, params.sha256) {
  const Destination destination(context, params, ResolvedPath::Parents::may_be_missing);
  if (!destination.is_pseudo()) destination.begin(new_file_);
}

void UploadWriter::add(std::string_view bytes) {
  check_.add(bytes);
  if (new_file_) {
    write_all(new_file_->file().get(), bytes, params_.path);
    return;
  }
  if (check_.bytes_seen() > limits::max_frame_bytes) {
    throw Error(
        Errc::too_large,
        fmt::format("write {}: it takes at most 4 MiB, since no temporary file can be made for it",
                    params_.path.str()));
  }
  context_.reserve_up_to(check_.bytes_seen());
  held_ += bytes;
}

void UploadWriter::finish() {
  check_.finish();
  if (!new_file_) {
    write(context_, params_, held_);
    return;
  }
  retry_if_parents_vanish(params_.parents, [&] {
    // Found anew, since the file, its owner and the links on the way may all have changed.
    Destination destination(context_, params_, ResolvedPath::Parents::made);
    if (params_.append.value_or(false)) {
      context_.reserve_up_to(file_source_bytes);
      destination.append(*new_file_);
    } else {
      destination.write(*new_file_);
    }
  });
}

}  // namespace bellhop::agent::fs
