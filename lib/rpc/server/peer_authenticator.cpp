#include "rpc/server/peer_authenticator.hpp"

#include <bellhop/error.hpp>

#include <fmt/format.h>

namespace bellhop::rpc {

const auth::Nonce& PeerAuthenticator::nonce() {
  if (!nonce_) nonce_ = auth::draw_nonce(keys_ != nullptr);
  return *nonce_;
}

std::optional<PublicKey> PeerAuthenticator::authenticate(const auth::Proof& proof) {
  if (std::exchange(has_tried_, true)) {
    throw Error(Errc::unauthenticated, "a connection gets one `auth`");
  }
  if (!keys_) return std::nullopt;
  if (!nonce_) throw Error(Errc::unauthenticated, "`auth` signs the nonce of an earlier `hello`");

  const PublicKey key = auth::check_proof(proof, *nonce_);
  if (!keys_->admits(key)) {
    throw Error(Errc::unauthenticated,
                fmt::format("the key {} is not authorized", key.fingerprint()));
  }
  is_authenticated_ = true;
  return key;
}

std::vector<std::string> PeerAuthenticator::warnings() const {
  return keys_ ? keys_->warnings() : std::vector<std::string>();
}

}  // namespace bellhop::rpc
