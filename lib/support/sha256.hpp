#pragma once

#include <sodium/crypto_hash_sha256.h>

#include <optional>
#include <string>
#include <string_view>

namespace bellhop {

/// The hash of bytes that come in pieces.
class Sha256 {
 public:
  /// Early in a boot it can block, as `start_sodium` does.
  Sha256();

  void add(std::string_view bytes);

  /// In lower-case hex. Nothing can be added after it.
  std::string finish();

  /// Gives `hex` in lower case, if it is a digest.
  static std::optional<std::string> parse(std::string_view hex);

 private:
  crypto_hash_sha256_state state_{};
};

}  // namespace bellhop
