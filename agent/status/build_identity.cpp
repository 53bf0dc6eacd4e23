#include "status/build_identity.hpp"

#include "os/fd.hpp"
#include "os/text_file.hpp"
#include "support/sha256.hpp"
#include "support/words.hpp"

#include <bellhop/error.hpp>

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <filesystem>

namespace bellhop::agent::status {
namespace {

/// Of a line that reads "DIGEST  NAME" or "DIGEST *NAME"; in lower case.
std::optional<std::string> digest_in(std::string_view line) {
  const auto words = words_of(line);
  return words.size() < 2 ? std::nullopt : Sha256::parse(words.front());
}

/// Names are not compared, since the binary may well have been renamed, as to /init.
BuildIdentity compare(std::string_view manifest, std::string_view fingerprint) {
  std::vector<std::string> digests;
  for (const std::string_view line : lines_of(manifest)) {
    if (line.empty() || line.starts_with('#')) continue;
    auto digest = digest_in(line);
    if (!digest) return BuildIdentity::metadata_invalid;
    digests.push_back(std::move(*digest));
  }
  if (digests.empty()) return BuildIdentity::metadata_invalid;
  return std::ranges::count(digests, fingerprint) > 0 ? BuildIdentity::verified
                                                      : BuildIdentity::fingerprint_mismatch;
}

}  // namespace

std::optional<std::string> hash_own_binary() {
  const Fd binary(::open("/proc/self/exe", O_RDONLY | O_CLOEXEC));
  if (!binary) return std::nullopt;
  Sha256 hash;
  std::array<char, 16 << 10> block{};
  while (const ssize_t count = ::read(binary.get(), block.data(), block.size())) {
    if (count < 0) return std::nullopt;
    hash.add({block.data(), static_cast<std::size_t>(count)});
  }
  return hash.finish();
}

std::optional<BuildManifest> find_manifest(const std::string& exe_path) {
  const std::filesystem::path folder = std::filesystem::path(exe_path).parent_path();
  for (const char* place : {"bellhop-agent.sha256", "../share/bellhop/bellhop-agent.sha256"}) {
    try {
      return BuildManifest{folder / place, read_regular_text_file(folder / place)};
    } catch (const Error& error) {
      if (error.errc() != Errc::not_found && error.errno_name() != "ENOTDIR") throw;
    }
  }
  return std::nullopt;
}

BuildIdentity check_manifest(const std::string& exe_path, std::string_view fingerprint) try {
  const std::optional<BuildManifest> manifest = find_manifest(exe_path);
  return manifest ? compare(manifest->text, fingerprint) : BuildIdentity::not_found;
} catch (const Error&) {
  return BuildIdentity::metadata_unreadable;
}

}  // namespace bellhop::agent::status
