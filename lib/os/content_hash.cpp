#include "os/content_hash.hpp"

#include "os/extents.hpp"
#include "os/file.hpp"
#include "support/sodium.hpp"

#include <boost/algorithm/hex.hpp>
#include <boost/endian/conversion.hpp>

#include <array>

namespace bellhop {

ContentHash::Blake2b::Blake2b() {
  start_sodium();
  ::crypto_generichash_blake2b_init(&state_, nullptr, 0, crypto_generichash_blake2b_BYTES);
}

void ContentHash::Blake2b::add_block(std::uint64_t offset, std::string_view block) {
  std::array<unsigned char, sizeof offset> number{};
  boost::endian::store_big_u64(number.data(), offset);
  ::crypto_generichash_blake2b_update(&state_, number.data(), number.size());
  ::crypto_generichash_blake2b_update(&state_, bytes_of(block), block.size());
}

std::string ContentHash::Blake2b::finish() {
  std::array<unsigned char, crypto_generichash_blake2b_BYTES> digest{};
  ::crypto_generichash_blake2b_final(&state_, digest.data(), digest.size());
  return boost::algorithm::hex_lower(std::string(text_of(digest)));
}

void ContentHash::add_range(const Fd& file, std::uint64_t begin, std::uint64_t end,
                            std::string_view path) {
  read_data(file, {begin, end}, path,
            [this](std::uint64_t offset, std::string_view bytes) { add(offset, bytes); });
}

std::string ContentHash::digest(std::uint64_t end) const {
  Blake2b hash = blocks_->result();
  hash.add_block(end, "");
  return hash.finish();
}

std::string hash_range(const Fd& file, std::uint64_t offset, std::uint64_t length,
                       std::string_view path) {
  const auto size = static_cast<std::uint64_t>(stat_of(file, path).st_size);
  const std::uint64_t end = std::min(size, offset + length);
  ContentHash hash;
  hash.add_range(file, offset, end, path);
  return hash.digest(end);
}

}  // namespace bellhop
