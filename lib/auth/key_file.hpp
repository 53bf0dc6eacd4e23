#pragma once

#include <array>
#include <string>
#include <string_view>

/// OpenSSH's private key file, unencrypted, as its PROTOCOL.key describes it.
namespace bellhop::auth {

/// An Ed25519 secret key as OpenSSH and libsodium store it: a 32-byte seed, then the public key.
using SecretKey = std::array<unsigned char, 64>;

/// Throws for any other text. The error names common mistakes, such as passing a public key.
SecretKey decode_key_file(std::string_view text);
std::string encode_key_file(const SecretKey& secret, std::string_view comment);

}  // namespace bellhop::auth
