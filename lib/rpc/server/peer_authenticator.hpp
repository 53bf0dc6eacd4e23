#pragma once

#include "auth/authorized_keys.hpp"
#include "auth/challenge.hpp"

#include <memory>

namespace bellhop::rpc {

/// The server's side of one peer's authentication: its nonce, and its one attempt to sign that.
class PeerAuthenticator {
 public:
  using Keys = std::shared_ptr<const auth::AuthorizedKeys>;

  /// With null `keys`, the peer counts as authenticated from the start.
  explicit PeerAuthenticator(Keys keys)
      : keys_(std::move(keys)), is_authenticated_(keys_ == nullptr) {}

  bool is_authenticated() const { return is_authenticated_; }

  /// This matters only to a peer that has yet to prove a key.
  void replace_keys(Keys keys) { keys_ = std::move(keys); }

  /// It stays the same for the whole connection.
  const auth::Nonce& nonce();

  /// Checks the peer's one attempt, and throws if it fails. Gives the key, if one was required.
  std::optional<PublicKey> authenticate(const auth::Proof& proof);

  /// What is wrong with the key file, for the log after a refusal.
  std::vector<std::string> warnings() const;

 private:
  Keys keys_;
  std::optional<auth::Nonce> nonce_;
  bool is_authenticated_;
  bool has_tried_ = false;
};

}  // namespace bellhop::rpc
