#include "auth/key_file.hpp"

#include "auth/ssh_format.hpp"
#include "support/encoding.hpp"
#include "support/sodium.hpp"
#include "support/words.hpp"

#include <bellhop/error.hpp>

#include <fmt/format.h>
#include <sodium/crypto_sign.h>
#include <sodium/randombytes.h>

namespace bellhop::auth {
namespace {

using namespace std::string_view_literals;

constexpr auto first_line = "-----BEGIN OPENSSH PRIVATE KEY-----"sv;
constexpr auto last_line = "-----END OPENSSH PRIVATE KEY-----"sv;
constexpr auto magic = "openssh-key-v1\0"sv;
constexpr std::size_t line_length = 70;
constexpr std::size_t block_bytes = 8;

[[noreturn]] void reject_passphrase() {
  throw Error(Errc::unsupported,
              "the key has a passphrase, which is not supported; `ssh-keygen -p` removes it");
}

[[noreturn]] void reject_other_file(std::string_view text) {
  const auto holds = [&](std::string_view part) {
    return text.find(part) != std::string_view::npos;
  };
  if (holds("BEGIN RSA PRIVATE")) ssh::reject_type("RSA");
  if (holds("BEGIN DSA PRIVATE")) ssh::reject_type("DSA");
  if (holds("BEGIN EC PRIVATE")) ssh::reject_type("ECDSA");
  if (holds("PRIVATE KEY-----") || holds("PuTTY-User-Key-File")) {
    throw Error(Errc::unsupported,
                "the key is not in OpenSSH's format; `ssh-keygen -t ed25519` makes one that is");
  }
  if (holds(" AAAA") || holds("PUBLIC KEY")) {
    throw Error(Errc::invalid_params, "this is a public key; the private one is needed");
  }
  throw Error(Errc::invalid_params, "this is not an OpenSSH private key");
}

std::string remove_armour(std::string_view text) {
  const std::size_t begin = text.find(first_line);
  if (begin == std::string_view::npos) reject_other_file(text);
  text.remove_prefix(begin + first_line.size());
  const std::size_t end = text.find(last_line);
  if (end == std::string_view::npos) ssh::reject_damaged();

  std::string base64;
  for (const std::string_view word : words_of(text.substr(0, end))) base64 += word;
  auto bytes = from_base64(base64);
  if (!bytes) ssh::reject_damaged();
  return std::move(*bytes);
}

std::string add_armour(std::string_view bytes) {
  const std::string base64 = to_base64(bytes);
  std::string lines;
  for (std::size_t at = 0; at < base64.size(); at += line_length) {
    lines += base64.substr(at, line_length) + '\n';
  }
  return fmt::format("{}\n{}{}\n", first_line, lines, last_line);
}

/// Signing with a public half that is not the seed's own can give the seed away.
void check_halves(const SecretKey& secret, const PublicKey& claimed) {
  start_sodium();
  PublicKey::Raw raw{};
  SecretKey derived{};
  ::crypto_sign_seed_keypair(raw.data(), derived.data(), secret.data());
  if (derived != secret || raw != claimed.raw()) ssh::reject_damaged();
}

}  // namespace

SecretKey decode_key_file(std::string_view text) {
  const std::string bytes = remove_armour(text);
  ssh::Reader file(bytes);
  if (file.take(magic.size()) != magic) ssh::reject_damaged();
  const std::string_view cipher = file.string();
  file.string();  // The key derivation function,
  file.string();  // and its options.
  if (file.number() != 1) ssh::reject_damaged();
  const PublicKey claimed = ssh::decode_key(file.string());
  if (cipher != "none") reject_passphrase();

  ssh::Reader inner(file.string());
  inner.take(8);   // A number twice, which tells a wrong passphrase.
  inner.string();  // The type,
  inner.string();  // and the public key again.
  const auto secret = to_array<SecretKey>(inner.string());
  if (!secret) ssh::reject_damaged();
  check_halves(*secret, claimed);
  return *secret;
}

std::string encode_key_file(const SecretKey& secret, std::string_view comment) {
  start_sodium();
  PublicKey::Raw raw{};
  ::crypto_sign_ed25519_sk_to_pk(raw.data(), secret.data());
  const std::string blob = ssh::encode_key(PublicKey(raw));

  const std::string check = ssh::number(::randombytes_random());
  std::string inner = check + check + blob + ssh::string(text_of(secret)) + ssh::string(comment);
  for (char pad = 1; inner.size() % block_bytes != 0; ++pad) inner += pad;

  const std::string no_cipher = ssh::string("none") + ssh::string("none") + ssh::string("");
  return add_armour(std::string(magic) + no_cipher + ssh::number(1) + ssh::string(blob) +
                    ssh::string(inner));
}

}  // namespace bellhop::auth
