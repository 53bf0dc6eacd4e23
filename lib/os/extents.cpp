#include "os/extents.hpp"

#include "os/file.hpp"
#include "os/posix.hpp"
#include "support/sparse_hash.hpp"

#include <unistd.h>

#include <algorithm>

namespace bellhop {
namespace {

/// Small enough to stay in the processor's cache from the read to a hash.
constexpr std::size_t read_step_bytes = 64 << 10;

std::uint64_t start_of_block(std::uint64_t offset) { return offset - offset % file_block_bytes; }

}  // namespace

Extent next_data(const Fd& file, Extent range, std::string_view path) {
  if (range.begin >= range.end) return {range.end, range.end};
  const off_t data = ::lseek(file.get(), static_cast<off_t>(range.begin), SEEK_DATA);
  const off_t hole = data < 0 ? data : ::lseek(file.get(), data, SEEK_HOLE);
  if (hole < 0 && errno == ENXIO) return {range.end, range.end};
  if (hole < 0 && errno != EINVAL && errno != ESPIPE) throw_errno("read", path);
  if (hole <= data) return range;  // The file system does not tell.

  const std::uint64_t begin = start_of_block(static_cast<std::uint64_t>(data));
  const std::uint64_t end = start_of_block(static_cast<std::uint64_t>(hole) + file_block_bytes - 1);
  return {std::clamp(begin, range.begin, range.end), std::clamp(end, range.begin, range.end)};
}

bool has_holes(const Fd& file, std::uint64_t size, std::string_view path) {
  const Extent first = next_data(file, {0, size}, path);
  return first.begin > 0 || first.end < size;
}

void read_data(const Fd& file, Extent range, std::string_view path, const OnData& on_data) {
  for (Extent data{range.begin, range.begin}; data.begin < range.end;) {
    if (data.begin == data.end) {
      data = next_data(file, {data.end, range.end}, path);
      continue;
    }
    const auto size = std::min<std::uint64_t>(data.end - data.begin, read_step_bytes);
    const std::string bytes = read_at(file, data.begin, size, path);
    if (bytes.empty()) return;
    on_data(data.begin, bytes);
    data.begin += bytes.size();
  }
}

}  // namespace bellhop
