#include "status/build_identity.hpp"

#include "auth/crypto.hpp"
#include "support/fd.hpp"
#include "support/text_file.hpp"

#include <bellhop/error.hpp>

#include <boost/algorithm/hex.hpp>
#include <sodium/crypto_hash_sha256.h>

#include <fcntl.h>

#include <filesystem>

namespace bellhop::agent::status {
namespace {

constexpr std::size_t digest_digits = std::size_t{2} * crypto_hash_sha256_BYTES;

/// Of a line that reads "DIGEST  NAME" or "DIGEST *NAME"; in lower case.
std::optional<std::string> digest_in(std::string_view line) {
  const auto words = words_of(line);
  std::string digest(words.front());
  if (words.size() < 2 || digest.size() != digest_digits ||
      digest.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos) {
    return std::nullopt;
  }
  for (char& digit : digest) digit = static_cast<char>(std::tolower(digit));
  return digest;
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
  auth::start_sodium();
  crypto_hash_sha256_state state;
  ::crypto_hash_sha256_init(&state);
  std::array<unsigned char, 16 << 10> block{};
  while (const ssize_t count = ::read(binary.get(), block.data(), block.size())) {
    if (count < 0) return std::nullopt;
    ::crypto_hash_sha256_update(&state, block.data(), static_cast<std::size_t>(count));
  }
  std::array<unsigned char, crypto_hash_sha256_BYTES> digest{};
  ::crypto_hash_sha256_final(&state, digest.data());
  return boost::algorithm::hex_lower(std::string(auth::text_of(digest)));
}

BuildIdentity check_manifest(const std::string& exe_path, std::string_view fingerprint) {
  const std::filesystem::path folder = std::filesystem::path(exe_path).parent_path();
  for (const char* place : {"bellhop-agent.sha256", "../share/bellhop/bellhop-agent.sha256"}) {
    try {
      return compare(read_regular_text_file(folder / place), fingerprint);
    } catch (const Error& error) {
      const bool absent = error.errc() == Errc::not_found || error.errno_name() == "ENOTDIR";
      if (!absent) return BuildIdentity::metadata_unreadable;
    }
  }
  return BuildIdentity::not_found;
}

}  // namespace bellhop::agent::status
