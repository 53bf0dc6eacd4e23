#pragma once

#include "auth/authorized_keys.hpp"
#include "auth/challenge.hpp"

#include <memory>

namespace bellhop::rpc {

/// How far one peer has come in proving a key.
class PeerAuthenticator {
 public:
  /// Without `keys` it stands open.
  explicit PeerAuthenticator(std::shared_ptr<const auth::AuthorizedKeys> keys)
      : keys_(std::move(keys)), open_(keys_ == nullptr) {}

  bool is_open() const { return open_; }

  /// For a peer that has yet to prove one.
  void replace_keys(std::shared_ptr<const auth::AuthorizedKeys> keys) { keys_ = std::move(keys); }

  /// The same for as long as the connection lasts.
  const auth::Nonce& nonce();

  /// Takes the peer's one try, or throws. Gives the key that opened it, if it took one.
  std::optional<PublicKey> open_with(const auth::Proof& proof);

  /// For the log, after a refusal.
  std::vector<std::string> warnings() const;

 private:
  std::shared_ptr<const auth::AuthorizedKeys> keys_;
  std::optional<auth::Nonce> nonce_;
  bool open_;
  bool tried_ = false;
};

}  // namespace bellhop::rpc
