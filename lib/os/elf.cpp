#include "os/elf.hpp"

#include "os/file.hpp"
#include "os/posix.hpp"

#include <fcntl.h>
#include <link.h>

#include <cstring>

namespace bellhop {
namespace {

using FileHeader = ElfW(Ehdr);
using SegmentHeader = ElfW(Phdr);

/// What lies past the end of the file reads as zeros.
template <class Header>
Header header_at(const Fd& file, std::uint64_t offset) {
  Header header{};
  const std::string bytes = read_at(file, offset, sizeof header, "a program");
  std::memcpy(&header, bytes.data(), bytes.size());
  return header;
}

std::string architecture_of(const FileHeader& header) {
  const auto name = [&]() -> std::string {
    switch (header.e_machine) {
      case EM_386:
      case EM_X86_64: return "x86";
      case EM_ARM:
      case EM_AARCH64: return "Arm";
      case EM_RISCV: return "RISC-V";
      default: return fmt::format("machine {}", header.e_machine);
    }
  };
  return fmt::format("{}-bit {}{}", header.e_ident[EI_CLASS] == ELFCLASS32 ? 32 : 64,
                     header.e_ident[EI_DATA] == ELFDATA2MSB ? "big-endian " : "", name());
}

}  // namespace

std::optional<std::string> foreign_architecture(const Fd& file) {
  const std::string own = architecture_of(header_at<FileHeader>(open_running_program(), 0));
  const std::string other = architecture_of(header_at<FileHeader>(file, 0));
  if (other == own) return std::nullopt;
  return fmt::format("another architecture: {}, not {}", other, own);
}

std::optional<std::string> loader_of(const Fd& file) {
  const auto header = header_at<FileHeader>(file, 0);
  for (std::size_t index = 0; index < header.e_phnum; ++index) {
    const auto segment =
        header_at<SegmentHeader>(file, header.e_phoff + index * sizeof(SegmentHeader));
    if (segment.p_type != PT_INTERP) continue;
    const std::string path = read_at(file, segment.p_offset, PATH_MAX, "a program");
    return path.substr(0, path.find('\0'));
  }
  return std::nullopt;
}

void require_native_program(const Fd& file, std::string_view name) {
  const auto size = static_cast<std::uint64_t>(stat_of(file, name).st_size);
  const auto require_within = [&](std::uint64_t offset, std::uint64_t length) {
    if (length == 0 || (offset <= size && length <= size - offset)) return;
    throw Error(Errc::io, fmt::format("{} is truncated: it has {} bytes, and refers to byte {}",
                                      name, size, offset + length));
  };

  const auto header = header_at<FileHeader>(file, 0);
  if (std::memcmp(&header.e_ident, ELFMAG, SELFMAG) != 0) {
    throw Error(Errc::unsupported, fmt::format("{} is not an ELF program", name));
  }
  require_within(0, sizeof header);
  if (const auto other = foreign_architecture(file)) {
    throw Error(Errc::unsupported, fmt::format("{} is for {}", name, *other));
  }
  require_within(header.e_shoff, std::uint64_t{header.e_shnum} * header.e_shentsize);
  require_within(header.e_phoff, header.e_phnum * sizeof(SegmentHeader));
  for (std::size_t index = 0; index < header.e_phnum; ++index) {
    const auto segment =
        header_at<SegmentHeader>(file, header.e_phoff + index * sizeof(SegmentHeader));
    require_within(segment.p_offset, segment.p_filesz);
  }
}

Fd open_running_program() {
  constexpr const char* self = "/proc/self/exe";
  return Fd(checked(::open(self, O_RDONLY | O_CLOEXEC), "open", self));
}

}  // namespace bellhop
