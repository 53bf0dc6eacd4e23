#include "support/sha256.hpp"

#include "support/sodium.hpp"
#include "support/words.hpp"

#include <boost/algorithm/hex.hpp>

namespace bellhop {

Sha256::Sha256() {
  start_sodium();
  ::crypto_hash_sha256_init(&state_);
}

void Sha256::add(std::string_view bytes) {
  ::crypto_hash_sha256_update(&state_, bytes_of(bytes), bytes.size());
}

std::string Sha256::finish() {
  std::array<unsigned char, crypto_hash_sha256_BYTES> digest{};
  ::crypto_hash_sha256_final(&state_, digest.data());
  return boost::algorithm::hex_lower(std::string(text_of(digest)));
}

std::optional<std::string> Sha256::parse(std::string_view hex) {
  if (hex.size() != std::size_t{2} * crypto_hash_sha256_BYTES ||
      hex.find_first_not_of("0123456789abcdefABCDEF") != std::string_view::npos) {
    return std::nullopt;
  }
  return lower_case(hex);
}

}  // namespace bellhop
