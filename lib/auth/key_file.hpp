#pragma once

#include <array>
#include <string>
#include <string_view>

/// OpenSSH's private key file, unencrypted, as its PROTOCOL.key describes it.
namespace bellhop::auth {

/// The seed and then the public key, as both OpenSSH and libsodium keep them.
using Secret = std::array<unsigned char, 64>;

/// Throws an error that says what the text holds instead, where it can tell.
Secret decode_key_file(std::string_view text);
std::string encode_key_file(const Secret& secret, std::string_view comment);

}  // namespace bellhop::auth
