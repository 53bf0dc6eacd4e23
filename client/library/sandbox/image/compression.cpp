#include "library/sandbox/image/compression.hpp"

#include <array>

namespace bellhop::sandbox {
namespace {

constexpr auto decompressors = std::to_array<std::pair<std::string_view, const char*>>({
    {gzip_magic, "gzip"},
    {"\x02\x21\x4C\x18", "lz4"},
    {"\xFD\x37\x7A\x58", "xz"},
    {"\x28\xB5\x2F\xFD", "zstd"},
});

}  // namespace

std::string decompressed(std::string_view bytes, std::size_t maximum, const ToolRunner& tools) {
  for (const auto& [magic, program] : decompressors) {
    if (!bytes.starts_with(magic)) continue;
    write_private(tools.directory / "compressed", bytes);
    tools.run_into({program, "-dc", "compressed"}, create_private(tools.directory / "plain"));
    return read_whole(tools.directory / "plain", maximum);
  }
  return std::string(bytes);
}

}  // namespace bellhop::sandbox
