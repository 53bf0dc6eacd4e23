#include "support/content_check.hpp"

#include <bellhop/error.hpp>

#include <fmt/format.h>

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
