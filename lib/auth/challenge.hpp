#pragma once

#include <bellhop/keys.hpp>

#include <boost/describe/class.hpp>

#include <optional>
#include <string>

/// The nonce of `hello` and the proof of `auth`, for both ends.
namespace bellhop::auth {

using Nonce = std::array<unsigned char, 32>;

/// The params of `auth`, each in base64.
struct Proof {
  std::string key;
  std::string signature;
};
BOOST_DESCRIBE_STRUCT(Proof, (), (key, signature))

/// Early in a boot, this waits for the kernel's entropy only if a key is going to sign the nonce.
Nonce draw_nonce(bool will_be_signed);

std::string encode_nonce(const Nonce& nonce);
std::optional<Nonce> decode_nonce(std::string_view text);

std::string message_to_sign(const Nonce& nonce);
Proof make_proof(const PublicKey& key, const Signature& signature);

/// Gives the key that signed `nonce`, or throws `unauthenticated`.
PublicKey check_proof(const Proof& proof, const Nonce& nonce);

}  // namespace bellhop::auth
