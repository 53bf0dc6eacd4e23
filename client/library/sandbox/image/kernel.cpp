#include "library/sandbox/image/kernel.hpp"

#include "library/sandbox/image/compression.hpp"
#include "os/posix.hpp"
#include "support/words.hpp"

#include <boost/endian/conversion.hpp>

#include <fcntl.h>

#include <algorithm>
#include <cstring>

namespace bellhop::sandbox {
namespace {

constexpr std::size_t max_kernel_bytes = 1 << 30;
constexpr std::string_view kernel_file_prefix = "vmlinuz-";
constexpr const char* debian_kernel_package = "linux-image-cloud-amd64";

bool has_at(std::string_view bytes, std::size_t offset, std::string_view magic) {
  return offset <= bytes.size() && bytes.substr(offset).starts_with(magic);
}

/// The compressed kernel inside a bzImage. The offsets are those of Linux's x86 boot protocol.
std::optional<std::string_view> payload_of_bzimage(std::string_view image) {
  constexpr std::size_t header_end = 0x250;
  if (image.size() < header_end || !has_at(image, 0x202, "HdrS")) return std::nullopt;
  const auto* bytes = reinterpret_cast<const unsigned char*>(image.data());
  const std::size_t setup_sectors = bytes[0x1F1];
  const std::size_t start =
      (setup_sectors + 1) * 512 + boost::endian::load_little_u32(bytes + 0x248);
  const std::size_t length = boost::endian::load_little_u32(bytes + 0x24C);
  if (length < 4 || start + length > image.size()) return std::nullopt;
  // The last word is the unpacked size, which only gzip takes as a part of its stream.
  return image.substr(start, has_at(image, start, gzip_magic) ? length : length - 4);
}

/// From the banner "Linux version 6.1.0-40-cloud-amd64 (...".
std::optional<std::string> release_of(std::string_view kernel) {
  constexpr std::string_view banner = "Linux version ";
  for (std::size_t at = 0; (at = kernel.find(banner, at)) != std::string_view::npos;) {
    at += banner.size();
    std::string_view rest = kernel.substr(at, 100);
    const std::string_view word = cut_word(rest);
    if (word.find_first_of("123456789") == 0 && !contains(word, "/")) return std::string(word);
  }
  return std::nullopt;
}

std::optional<Path> modules_in(const Path& root, const std::string& release) {
  for (const char* place : {"lib/modules", "usr/lib/modules"}) {
    if (is_folder(root / place / release)) return root / place / release;
  }
  return std::nullopt;
}

std::optional<Path> newest_kernel_in(const Path& root) {
  Words names = names_in(root / "boot");
  std::ranges::sort(names, [](const std::string& one, const std::string& other) {
    return ::strverscmp(one.c_str(), other.c_str()) > 0;
  });
  for (const std::string& name : names) {
    Path file = root / "boot" / name;
    if (name.starts_with(kernel_file_prefix) && ::access(file.c_str(), R_OK) == 0 &&
        modules_in(root, name.substr(kernel_file_prefix.size()))) {
      return file;
    }
  }
  return std::nullopt;
}

/// The package that holds the kernel, since the metapackage only depends on it.
std::string current_debian_kernel(const ToolRunner& tools) {
  const std::string listing = tools.run({"apt-cache", "depends", debian_kernel_package});
  for (const std::string_view word : words_of(listing)) {
    if (word.starts_with("linux-image-") && word != debian_kernel_package) return std::string(word);
  }
  throw Error(Errc::not_found, "apt knows no such package; run: apt update");
}

}  // namespace

std::optional<Path> find_installed_kernel() {
  return ::access("/boot", R_OK | X_OK) == 0 ? newest_kernel_in("/") : std::nullopt;
}

Path fetch_debian_kernel(const Path& cache, const ToolRunner& tools) try {
  const std::string package = current_debian_kernel(tools);
  if (!is_there(cache / package)) {
    ToolRunner downloading = tools;
    downloading.directory /= "download";
    make_private_directory(downloading.directory);
    downloading.run({"apt-get", "download", package});
    downloading.run({"dpkg-deb", "--extract", names_in(downloading.directory).at(0), "tree"});
    checked(::syncfs(tools.lock), "sync", package);
    // It fails if another build has got there first.
    std::error_code ignored;
    std::filesystem::rename(downloading.directory / "tree", cache / package, ignored);
  }
  if (auto kernel = newest_kernel_in(cache / package)) return std::move(*kernel);
  throw Error(Errc::not_found, fmt::format("{} holds no kernel", (cache / package).native()));
} catch (const Error& error) {
  if (error.errc() == Errc::cancelled) throw;
  throw Error(error.errc(),
              fmt::format("/boot has no kernel that this user may read, and {} could not be "
                          "fetched, so name one with --kernel ({})",
                          debian_kernel_package, error.message()))
      .with_field("kernel");
}

Kernel unpack_kernel(const Path& file, const Path& output, const ToolRunner& tools) {
  const std::string given = read_whole(file, max_kernel_bytes);
  const std::string bytes =
      decompressed(payload_of_bzimage(given).value_or(given), max_kernel_bytes, tools);
  const bool is_kernel = has_at(bytes, 0, "\177ELF") || has_at(bytes, 0x38, "ARMd");
  const std::optional<std::string> release = is_kernel ? release_of(bytes) : std::nullopt;
  if (!release) {
    throw Error(Errc::invalid_params,
                fmt::format("{} is not a Linux kernel; give a vmlinux, or a bzImage that is "
                            "compressed with gzip, lz4, xz or zstd",
                            file.native()))
        .with_field("kernel");
  }
  write_private(output, bytes);
  const std::optional<Path> beside = modules_in(file.parent_path().parent_path(), *release);
  return {*release, beside ? beside : modules_in("/", *release)};
}

}  // namespace bellhop::sandbox
