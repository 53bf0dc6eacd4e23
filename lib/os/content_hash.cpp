#include "os/content_hash.hpp"

#include "os/file.hpp"
#include "support/sodium.hpp"

#include <boost/algorithm/hex.hpp>
#include <boost/endian/conversion.hpp>
#include <sodium/utils.h>

#include <array>

namespace bellhop {
namespace {

using Poly1305Key = std::array<unsigned char, crypto_onetimeauth_poly1305_KEYBYTES>;

}  // namespace

ContentHash::Poly1305::Poly1305(std::string_view key) {
  start_sodium();
  Poly1305Key bytes{};
  if (key.size() != 2 * bytes.size() ||
      ::sodium_hex2bin(bytes.data(), bytes.size(), key.data(), key.size(), nullptr, nullptr,
                       nullptr) < 0) {
    throw Error(Errc::invalid_params, "param `hash_key` must be 64 digits of hex")
        .with_field("hash_key");
  }
  ::crypto_onetimeauth_poly1305_init(&state_, bytes.data());
}

void ContentHash::Poly1305::add_block(std::uint64_t offset, std::string_view block) {
  std::array<unsigned char, sizeof offset> number{};
  boost::endian::store_big_u64(number.data(), offset);
  ::crypto_onetimeauth_poly1305_update(&state_, number.data(), number.size());
  ::crypto_onetimeauth_poly1305_update(&state_, bytes_of(block), block.size());
}

std::string ContentHash::Poly1305::finish() {
  std::array<unsigned char, crypto_onetimeauth_poly1305_BYTES> digest{};
  ::crypto_onetimeauth_poly1305_final(&state_, digest.data());
  return boost::algorithm::hex_lower(std::string(text_of(digest)));
}

std::string ContentHash::make_key() {
  start_sodium();
  Poly1305Key key{};
  ::crypto_onetimeauth_poly1305_keygen(key.data());
  return boost::algorithm::hex_lower(std::string(text_of(key)));
}

void ContentHash::add_range(const Fd& file, Extent range, std::string_view path) {
  read_data(file, range, path,
            [this](std::uint64_t offset, std::string_view bytes) { add(offset, bytes); });
}

std::string ContentHash::digest(std::uint64_t end) const {
  Poly1305 hash = blocks_.result();
  hash.add_block(end, "");
  return hash.finish();
}

std::string hash_range(const Fd& file, Extent range, std::string_view key, std::string_view path) {
  range.end = std::min(range.end, static_cast<std::uint64_t>(stat_of(file, path).st_size));
  ContentHash hash(key);
  hash.add_range(file, range, path);
  return hash.digest(range.end);
}

}  // namespace bellhop
