#include "fs/read.hpp"

#include "fs/splice.hpp"
#include "methods/file_entry.hpp"
#include "methods/fs.hpp"
#include "os/file.hpp"
#include "os/posix.hpp"
#include "runtime/params.hpp"
#include "wire/limits.hpp"

#include <fcntl.h>

#include <algorithm>

namespace bellhop::agent::fs {
namespace {

constexpr std::size_t least_step = 4096;

/// Truncating a file can zero pages that are on their way. This is more than the outbox and a
/// socket hold, so the last read comes after they have all arrived, and finds the file short.
constexpr std::size_t copied_tail = 2 << 20;

constexpr std::uint64_t last_offset = INT64_MAX - 2 * methods::max_read_bytes;

std::uint64_t checked_offset(std::optional<std::uint64_t> offset) {
  if (offset > last_offset) reject_param("offset", "is past any file");
  return offset.value_or(0);
}

Fd open_regular(const Actor& actor, const std::string& path, FileEntry& entry) {
  // Looked at first, since merely opening a device or a FIFO has effects.
  require_regular(stat_of(actor.open(path, O_PATH), path), "read", path);
  Fd file = actor.open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  entry = entry_of(file, path);
  if (entry.type != FileType::file) require_regular(stat_of(file, path), "read", path);
  return file;
}

}  // namespace

std::optional<FileEntry> stat(const Actor& actor, const methods::StatParams& params) {
  const std::string& path = absolute_path(params.path, "path");
  const Fd file = actor.try_open(path, O_PATH | (params.follow.value_or(true) ? 0 : O_NOFOLLOW));
  if (file) return entry_of(file, path);
  if (errno == ENOENT || errno == ENOTDIR) return std::nullopt;
  throw_errno("stat", path);
}

Contents read(Actor& actor, const methods::ReadParams& params) {
  const std::string& path = absolute_path(params.path, "path");
  const std::size_t length = params.len.value_or(methods::max_read_bytes);
  if (length > methods::max_read_bytes) {
    reject_param("len", fmt::format("is at most {}", methods::max_read_bytes));
  }
  const std::uint64_t offset = checked_offset(params.offset);
  FileEntry entry;
  const Fd file = open_regular(actor, path, entry);

  // The size is only a hint: files under /proc claim 0, and any file may be growing. So the end is
  // found by asking for one byte more than is wanted.
  Contents contents{.bytes = {}, .file_size = entry.size};
  std::string& bytes = contents.bytes;
  const std::uint64_t expected = contents.file_size - std::min(offset, contents.file_size);
  while (!contents.eof && bytes.size() <= length) {
    const auto room = std::min<std::uint64_t>(
        length + 1, std::max<std::uint64_t>({expected + 1, least_step, 2 * bytes.size()}));
    actor.reserve_up_to(room);
    std::string more = read_at(file, offset + bytes.size(), room - bytes.size(), path);
    if (bytes.empty()) bytes.swap(more);
    bytes += more;
    contents.eof = bytes.size() < room;
  }
  bytes.resize(std::min(bytes.size(), length));
  return contents;
}

Reader::Reader(Actor& actor, const methods::DownloadParams& params)
    : path_(absolute_path(params.path, "path")),
      offset_(checked_offset(params.offset)),
      file_(open_regular(actor, path_, start_)) {
  if (is_pseudo(file_.get())) start_.size_unknown = true;
  end_ = start_.size_unknown ? last_offset : start_.size;
  may_splice_ = end_ > copied_tail && is_fit_to_splice(file_);
  actor.reserve_up_to(std::min<std::uint64_t>(end_, wire::max_data_bytes));
}

Reader::Piece Reader::read(wire::Budget* for_pipes) {
  Piece piece;
  if (is_done()) return piece;
  if (for_pipes != nullptr && may_splice_ && end_ - offset_ > copied_tail) {
    piece.piped = splice_at(file_, offset_, end_ - offset_ - copied_tail, *for_pipes);
  }
  if (!piece.piped.pipe) {
    const auto size = std::min<std::uint64_t>(end_ - offset_, wire::max_data_bytes);
    piece.bytes = read_at(file_, offset_, size, path_);
    if (piece.size() < size) end_ = offset_ + piece.size();
  }
  offset_ += piece.size();
  return piece;
}

}  // namespace bellhop::agent::fs
