#include "auth/key_file.hpp"
#include "os/posix.hpp"
#include "os/text_file.hpp"
#include "support/sodium.hpp"
#include "support/words.hpp"

#include <bellhop/keys.hpp>

#include <sodium/crypto_sign.h>
#include <sodium/utils.h>

#include <unistd.h>

namespace bellhop {
namespace {

asio::awaitable<Signature> signed_already(Signature signature) { co_return signature; }

}  // namespace

Signer::~Signer() = default;

PrivateKey::~PrivateKey() { ::sodium_memzero(secret_.data(), secret_.size()); }

PrivateKey PrivateKey::generate() {
  start_sodium();
  PrivateKey key;
  PublicKey::Raw raw{};
  ::crypto_sign_keypair(raw.data(), key.secret_.data());
  return key;
}

PrivateKey PrivateKey::parse(std::string_view text) {
  PrivateKey key;
  key.secret_ = auth::decode_key_file(text);
  return key;
}

PrivateKey PrivateKey::load(const std::string& path) {
  const TextFile file = read_text_file_with_status(path);
  PrivateKey key;
  try {
    key = parse(file.text);
  } catch (const Error& error) {
    throw Error(error.errc(), fmt::format("{}: {}", path, error.message()));
  }

  // As in ssh. It comes last, so that a public key which was named by mistake is called one.
  const struct stat& status = file.status;
  if (S_ISREG(status.st_mode) && status.st_uid == ::geteuid() && (status.st_mode & 077U) != 0) {
    throw Error(Errc::permission_denied,
                fmt::format("the private key {} is open to other users (mode {:04o}); to fix that, "
                            "run: chmod 600 {}",
                            path, status.st_mode & 07777U, shell_quoted(path)));
  }
  return key;
}

std::string PrivateKey::text(std::string_view comment) const {
  return auth::encode_key_file(secret_, comment);
}

void PrivateKey::save(const std::string& path, std::string_view comment) const {
  const std::string line = public_key().line(comment) + '\n';
  write_new_file(path, text(comment), 0600);
  try {
    write_new_file(path + ".pub", line, 0644);
  } catch (const Error&) {
    ::unlink(path.c_str());
    throw;
  }
}

PublicKey PrivateKey::public_key() const {
  PublicKey::Raw raw{};
  ::crypto_sign_ed25519_sk_to_pk(raw.data(), secret_.data());
  return PublicKey(raw);
}

asio::awaitable<Signature> PrivateKey::sign(std::string message) {
  Signature signature{};
  ::crypto_sign_detached(signature.data(), nullptr, bytes_of(message), message.size(),
                         secret_.data());
  return signed_already(signature);
}

}  // namespace bellhop
