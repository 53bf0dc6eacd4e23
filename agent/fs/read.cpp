#include "fs/read.hpp"

#include "runtime/params.hpp"
#include "support/posix.hpp"

#include <fcntl.h>

#include <algorithm>

namespace bellhop::agent::fs {
namespace {

constexpr std::size_t least_step = 4096;

Fd open_regular(const Root& root, const std::string& path) {
  // Looked at first, since merely opening a device or a FIFO has effects.
  require_regular(stat_of(root.open(path, O_PATH), path), "read", path);
  return root.open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
}

}  // namespace

Contents read(const Root& root, const methods::ReadParams& params, const Reserve& reserve) {
  const std::string& path = absolute_path(params.path, "path");
  const std::uint64_t offset = params.offset.value_or(0);
  const std::size_t length = params.len.value_or(methods::max_read_bytes);
  if (length > methods::max_read_bytes) {
    reject_param("len", fmt::format("is at most {}", methods::max_read_bytes));
  }
  if (offset > INT64_MAX - 2 * methods::max_read_bytes) reject_param("offset", "is past any file");

  const Fd file = open_regular(root, path);
  const struct stat status = stat_of(file, path);
  require_regular(status, "read", path);

  // The size is only a hint: files under /proc claim 0, and any file may be growing. So the end is
  // found by asking for one byte more than is wanted.
  Contents contents{.bytes = {}, .file_size = static_cast<std::uint64_t>(status.st_size)};
  std::string& bytes = contents.bytes;
  const std::uint64_t expected = contents.file_size - std::min(offset, contents.file_size);
  std::size_t filled = 0;
  while (!contents.eof && filled <= length) {
    if (filled == bytes.size()) {
      const auto room = std::min<std::uint64_t>(
          length + 1, std::max<std::uint64_t>({expected + 1, least_step, 2 * filled}));
      reserve(room - filled);
      bytes.resize(room);
    }
    const ssize_t count = checked(::pread(file.get(), &bytes[filled], bytes.size() - filled,
                                          static_cast<off_t>(offset + filled)),
                                  "read", path);
    filled += static_cast<std::size_t>(count);
    contents.eof = count == 0;
  }
  bytes.resize(std::min(filled, length));
  return contents;
}

}  // namespace bellhop::agent::fs
