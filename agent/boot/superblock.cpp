#include "boot/superblock.hpp"

#include "support/words.hpp"

#include <boost/endian/conversion.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace bellhop::agent::boot {
namespace {

struct Extent {
  std::uint64_t offset = 0;
  std::size_t size = 0;
};

/// Where a file system keeps its magic number, its label and its UUID.
struct Layout {
  std::string_view type;
  std::string_view magic;
  std::uint64_t magic_offset;
  Extent label = {};
  Extent uuid = {};
};

/// The ext4 driver mounts ext2 and ext3 too. Their magic number is the shortest, and so comes last.
constexpr auto layouts = std::to_array<Layout>({
    {"xfs", "XFSB", 0, {108, 12}, {32, 16}},
    {"squashfs", "hsqs", 0},
    {"erofs", "\xE2\xE1\xF5\xE0", 1024, {1088, 16}, {1072, 16}},
    {"vfat", "FAT32   ", 82, {71, 11}, {67, 4}},
    {"vfat", "FAT1", 54, {43, 11}, {39, 4}},
    {"swap", "SWAPSPACE2", 4086, {1052, 16}, {1036, 16}},
    {"iso9660", "CD001", 32769, {32808, 32}},
    {"btrfs", "_BHRfS_M", 65600, {65835, 256}, {65568, 16}},
    {"ext4", "\x53\xEF", 1080, {1144, 16}, {1128, 16}},
});

/// What cannot be read is given as zeros.
std::string read_extent(const Fd& disk, Extent extent) {
  std::string bytes(extent.size, '\0');
  if (::pread(disk.get(), bytes.data(), bytes.size(), static_cast<off_t>(extent.offset)) < 0) {
    bytes.assign(extent.size, '\0');
  }
  return bytes;
}

template <class Number>
Number read_little_endian(const Fd& disk, std::uint64_t offset) {
  const std::string bytes = read_extent(disk, {offset, sizeof(Number)});
  return boost::endian::endian_load<Number, sizeof(Number), boost::endian::order::little>(
      reinterpret_cast<const unsigned char*>(bytes.data()));
}

/// `pattern` has a hex digit for the index of each byte to print, and dashes to copy.
std::string spell_uuid(std::string_view bytes, std::string_view pattern) {
  std::string text;
  for (const char place : pattern) {
    const std::size_t index = std::string_view("0123456789abcdef").find(place);
    text += place == '-' ? "-" : fmt::format("{:02x}", static_cast<unsigned char>(bytes[index]));
  }
  return text;
}

}  // namespace

std::optional<Superblock> read_superblock(const Fd& disk) {
  for (const Layout& layout : layouts) {
    if (read_extent(disk, {layout.magic_offset, layout.magic.size()}) != layout.magic) continue;
    const std::string padded_label = read_extent(disk, layout.label);
    std::string_view label = padded_label;

    Superblock found{std::string(layout.type), std::string(trim(cut(label, '\0'))), {}};
    const std::string uuid = read_extent(disk, layout.uuid);
    if (!uuid.empty())
      found.uuid = spell_uuid(uuid, uuid.size() == 4 ? "32-10" : "0123-45-67-89-abcdef");
    return found;
  }
  return std::nullopt;
}

std::string read_partition_uuid(const Fd& disk, unsigned number, unsigned sector_bytes) {
  if (read_extent(disk, {sector_bytes, 8}) == "EFI PART") {
    const auto table = read_little_endian<std::uint64_t>(disk, sector_bytes + 72) * sector_bytes;
    const std::uint64_t entry_bytes = read_little_endian<std::uint32_t>(disk, sector_bytes + 84);
    const std::string guid = read_extent(disk, {table + (number - 1) * entry_bytes + 16, 16});
    return spell_uuid(guid, "3210-54-76-89-abcdef");
  }
  if (read_extent(disk, {510, 2}) != "\x55\xAA") return {};
  return fmt::format("{:08x}-{:02x}", read_little_endian<std::uint32_t>(disk, 440), number);
}

}  // namespace bellhop::agent::boot
