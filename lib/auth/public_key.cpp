#include "auth/key_list.hpp"
#include "auth/ssh_format.hpp"
#include "os/text_file.hpp"
#include "support/encoding.hpp"
#include "support/sodium.hpp"
#include "support/words.hpp"

#include <bellhop/error.hpp>
#include <bellhop/keys.hpp>

#include <fmt/format.h>
#include <sodium/crypto_core_ed25519.h>
#include <sodium/crypto_hash_sha256.h>

namespace bellhop {

PublicKey PublicKey::parse(std::string_view text) {
  text = trim(text);
  if (text.find('\n') != std::string_view::npos && !text.starts_with("-----")) {
    throw Error(Errc::invalid_params, "expected one key, and there are several lines");
  }
  const auto bytes = from_base64(text);
  if (!bytes || bytes->empty()) return auth::parse_key_line(text);
  const auto raw = to_array<Raw>(*bytes);
  if (!raw) return auth::ssh::decode_key(*bytes);
  // Bare bytes have no other mark of a key, and a fingerprint is just as long.
  if (::crypto_core_ed25519_is_valid_point(raw->data()) == 0) auth::ssh::reject_damaged();
  return PublicKey(*raw);
}

std::vector<PublicKey> PublicKey::load_all(const std::string& path) {
  auth::KeyList list = auth::parse_key_list(read_text_file(path));
  if (!list.complaints.empty()) {
    throw Error(Errc::invalid_params, fmt::format("{}, {}", path, list.complaints.front()));
  }
  if (list.keys.empty()) throw Error(Errc::invalid_params, path + " holds no key");
  return std::move(list.keys);
}

std::string PublicKey::word() const { return to_base64(auth::ssh::encode_key(*this)); }

std::string PublicKey::line(std::string_view comment) const {
  if (comment.find_first_of("\r\n") != std::string_view::npos) {
    throw Error(Errc::invalid_params, "a key's comment must be one line");
  }
  return fmt::format("{} {}{}{}", auth::ssh::key_type, word(), comment.empty() ? "" : " ", comment);
}

std::string PublicKey::fingerprint() const {
  start_sodium();
  const std::string blob = auth::ssh::encode_key(*this);
  std::array<unsigned char, crypto_hash_sha256_BYTES> digest{};
  ::crypto_hash_sha256(digest.data(), bytes_of(blob), blob.size());
  const std::string padded = to_base64(text_of(digest));
  return "SHA256:" + padded.substr(0, padded.find('='));
}

}  // namespace bellhop
