#pragma once

#include "auth/challenge.hpp"

#include <bellhop/error.hpp>

#include <memory>
#include <vector>

namespace bellhop::rpc {

class ClientSession;

/// A client's keys, and which to try next. A server gives a connection one try, so each takes a
/// dial of its own. The key that last worked goes first.
class KeyChain {
 public:
  KeyChain(const asio::any_io_executor& strand,
           const std::vector<std::shared_ptr<Signer>>& signers);

  bool empty() const { return keys_.empty(); }

  /// Signs `nonce` with the current key, and has `session` send the proof. If signing fails, it
  /// ends the session.
  void answer(const auth::Nonce& nonce, std::weak_ptr<ClientSession> session);

  /// Moves on from a key that failed. Once all have, it gives their reasons as one error.
  std::optional<Error> on_refusal(const Error& reason);

  /// The connection ended with no verdict. If it was waiting for the signer, the next key goes
  /// first.
  void on_interruption();

  /// Every key may be tried again.
  void forget_refusals() { refusals_.clear(); }

 private:
  class Key;

  std::vector<std::shared_ptr<Key>> keys_;
  std::size_t current_ = 0;
  std::vector<std::string> refusals_;
};

}  // namespace bellhop::rpc
