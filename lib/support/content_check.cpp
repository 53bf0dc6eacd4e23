#include "support/content_check.hpp"

#include <bellhop/error.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace bellhop {

ContentCheck::ContentCheck(std::string path, std::optional<std::uint64_t> size,
                           const std::optional<std::string>& sha256)
    : path_(std::move(path)), size_(size) {
  if (!sha256) return;
  sha256_ = Sha256::parse(*sha256);
  if (!sha256_) {
    throw Error(Errc::invalid_params, "param `sha256` must be 64 digits of hex")
        .with_field("sha256");
  }
  hash_.emplace();
}

void ContentCheck::add(std::string_view bytes) {
  bytes_seen_ += bytes.size();
  if (size_ && bytes_seen_ > *size_) reject_size("more");
  if (hash_) hash_->add(bytes);
}

void ContentCheck::add_zeros_up_to(std::uint64_t offset) {
  constexpr std::size_t piece_bytes = 64 << 10;
  constexpr int max_pieces = 1024;
  if (size_ && offset > *size_) reject_size("more");
  if (!hash_) bytes_seen_ = std::max(bytes_seen_, offset);
  for (int pieces = 0; pieces < max_pieces && bytes_seen_ < offset; ++pieces) {
    add(std::string(std::min<std::uint64_t>(offset - bytes_seen_, piece_bytes), '\0'));
  }
}

void ContentCheck::finish() {
  if (size_ && bytes_seen_ != *size_) reject_size(std::to_string(bytes_seen_));
  if (!hash_) return;
  const std::string found = hash_->finish();
  if (found == sha256_) return;
  throw Error(Errc::io,
              fmt::format("write {}: the SHA-256 is {}, and not {}", path_, found, *sha256_));
}

void ContentCheck::reject_size(std::string_view found) const {
  throw Error(Errc::io,
              fmt::format("write {}: the size is {} bytes, and {} came", path_, *size_, found));
}

}  // namespace bellhop
