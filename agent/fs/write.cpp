#include "fs/write.hpp"

#include "fs/destination.hpp"
#include "methods/fs.hpp"
#include "os/posix.hpp"
#include "runtime/params.hpp"

#include <bellhop/limits.hpp>

namespace bellhop::agent::fs {
namespace {

methods::WriteResult result_of(const Destination& destination, std::uint64_t size) {
  if (destination.refusals().empty()) return {size};
  return {size, destination.refusals()};
}

}  // namespace

methods::WriteResult write(const FileCallContext& context, const methods::UploadParams& params,
                           std::string_view bytes) {
  methods::WriteResult result;
  retry_if_parents_vanish(params.parents, [&] {
    Destination destination(context, params, ResolvedPath::Parents::made);
    if (destination.is_pseudo()) {
      destination.write_to_kernel(bytes);
    } else if (params.append.value_or(false)) {
      destination.append(bytes);
    } else {
      destination.write(bytes);
    }
    result = result_of(destination, bytes.size());
  });
  return result;
}

UploadWriter::UploadWriter(FileCallContext& context, const methods::UploadParams& params,
                           const PartialUploads::Claim& claim)
    : context_(context), params_(params), claim_(claim) {
  if (params.hash && !params.hash_key) reject_param("hash_key", "is missing, and `hash` needs it");
  const auto lock = claim_.lock();
  PartialUpload& upload = claim_.upload();
  if (!upload.file && !upload.result) {
    upload.check.emplace(params.path.str(), params.size, params.sha256);
    upload.hash.reset();
    upload.hashed_bytes = 0;
    const Destination destination(context, params, ResolvedPath::Parents::may_be_missing);
    if (!destination.is_pseudo()) destination.begin(upload.file);
  }
  first_offset_ = upload.size();
}

void UploadWriter::add(std::deque<Chunk>& pieces) {
  const auto lock = claim_.lock();
  PartialUpload& upload = claim_.upload();
  for (; !pieces.empty(); pieces.pop_front()) {
    if (upload.result) reject_param("upload_id", "names an upload that has ended");
    const Chunk& piece = pieces.front();
    if (params_.sparse == true && piece.offset && !add_hole_up_to(upload, *piece.offset)) return;
    add_bytes(upload, piece.bytes);
  }
}

std::optional<methods::WriteResult> UploadWriter::finish() {
  const auto lock = claim_.lock();
  PartialUpload& upload = claim_.upload();
  if (upload.result) return upload.result;
  if (params_.sparse == true && params_.size && !add_hole_up_to(upload, *params_.size)) return {};
  if (params_.hash && !check_hash(upload)) return {};

  // Whatever comes of this, the temporary file is not fit to go on with.
  try {
    upload.result = publish(upload);
  } catch (...) {
    upload.file.reset();
    throw;
  }
  upload.file.reset();
  return upload.result;
}

bool UploadWriter::add_hole_up_to(PartialUpload& upload, std::uint64_t offset) {
  if (offset == upload.size()) return true;
  if (offset < upload.size()) reject_param("sparse", "takes offsets only in rising order");
  upload.check->add_zeros_up_to(offset);
  if (upload.file) {
    set_size(upload.file->file(), upload.size(), params_.path);
  } else {
    make_room_in_memory(upload.size());
    held_.resize(upload.size());
  }
  return upload.size() == offset;
}

void UploadWriter::add_bytes(PartialUpload& upload, std::string_view bytes) {
  const std::uint64_t offset = upload.size();
  upload.check->add(bytes);
  if (upload.file) {
    write_at(upload.file->file(), offset, bytes, params_.path);
  } else {
    make_room_in_memory(upload.size());
    held_ += bytes;
  }
}

void UploadWriter::make_room_in_memory(std::uint64_t size) {
  if (size > limits::max_frame_bytes) {
    throw Error(
        Errc::too_large,
        fmt::format("write {}: it takes at most 4 MiB, since no temporary file can be made for it",
                    params_.path.str()));
  }
  context_.reserve_up_to(size);
}

/// Hashes the next part of the file, and gives whether that was the last.
bool UploadWriter::check_hash(PartialUpload& upload) const {
  if (!upload.hash) upload.hash.emplace(params_.hash_key.value_or(""));
  if (upload.file) {
    const std::uint64_t end =
        std::min(upload.size(), upload.hashed_bytes + ContentHash::step_bytes);
    upload.hash->add_range(upload.file->file(), {upload.hashed_bytes, end}, params_.path);
    upload.hashed_bytes = end;
    if (end < upload.size()) return false;
  } else {
    upload.hash->add(0, held_);
  }
  if (upload.hash->digest(upload.size()) == params_.hash) return true;
  throw Error(Errc::io,
              fmt::format("write {}: what has arrived has another hash", params_.path.str()))
      .with_field("hash");
}

methods::WriteResult UploadWriter::publish(PartialUpload& upload) {
  upload.check->finish();
  if (!upload.file) return write(context_, params_, held_);

  methods::WriteResult result;
  retry_if_parents_vanish(params_.parents, [&] {
    // Found anew, since the file, its owner and the links on the way may all have changed.
    Destination destination(context_, params_, ResolvedPath::Parents::made);
    if (params_.append.value_or(false)) {
      context_.reserve_up_to(file_source_bytes);
      destination.append(*upload.file);
    } else {
      destination.write(*upload.file);
    }
    result = result_of(destination, upload.size());
  });
  return result;
}

}  // namespace bellhop::agent::fs
