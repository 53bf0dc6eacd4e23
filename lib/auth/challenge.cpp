#include "auth/challenge.hpp"

#include "os/posix.hpp"
#include "support/encoding.hpp"
#include "support/sodium.hpp"

#include <sodium/crypto_sign.h>

#include <sys/random.h>

#include <bit>
#include <chrono>
#include <functional>

namespace bellhop::auth {
namespace {

template <class Array>
std::optional<Array> decode_array(std::string_view base64) {
  return to_array<Array>(from_base64(base64).value_or(""));
}

template <class Array>
Array decode_param(std::string_view base64, std::string_view name) {
  if (const auto bytes = decode_array<Array>(base64)) return *bytes;
  throw Error(Errc::unauthenticated,
              fmt::format("param `{}` must be {} bytes in base64", name, sizeof(Array)));
}

}  // namespace

Nonce draw_nonce(bool will_be_signed) {
  Nonce nonce{};
  // That flag came with Linux 5.6, and a host may be older.
  const bool drawn = !will_be_signed && ::getrandom(nonce.data(), nonce.size(), GRND_INSECURE) > 0;
  while (!drawn && ::getrandom(nonce.data(), nonce.size(), 0) < 0) {
    if (errno != EINTR) throw_errno("draw a nonce");
  }

  // Clones of one snapshot draw the same bytes until they are reseeded, but not at the same moment.
  const std::array<std::int64_t, 4> moment = {
      std::chrono::system_clock::now().time_since_epoch().count(),
      std::chrono::steady_clock::now().time_since_epoch().count()};
  std::ranges::transform(nonce, std::bit_cast<Nonce>(moment), nonce.begin(),
                         std::bit_xor<unsigned char>());  // NOLINT(*-transparent-functors)
  return nonce;
}

std::string encode_nonce(const Nonce& nonce) { return to_base64(text_of(nonce)); }

std::optional<Nonce> decode_nonce(std::string_view text) { return decode_array<Nonce>(text); }

std::string message_to_sign(const Nonce& nonce) {
  return std::string("bellhop-auth-v1\n").append(text_of(nonce));
}

Proof make_proof(const PublicKey& key, const Signature& signature) {
  return {to_base64(text_of(key.raw())), to_base64(text_of(signature))};
}

PublicKey check_proof(const Proof& proof, const Nonce& nonce) {
  const auto key = decode_param<PublicKey::Raw>(proof.key, "key");
  const auto signature = decode_param<Signature>(proof.signature, "signature");
  const std::string message = message_to_sign(nonce);
  start_sodium();
  if (::crypto_sign_verify_detached(signature.data(), bytes_of(message), message.size(),
                                    key.data()) != 0) {
    throw Error(Errc::unauthenticated,
                "the signature is not that key's, over this connection's nonce");
  }
  return PublicKey(key);
}

}  // namespace bellhop::auth
