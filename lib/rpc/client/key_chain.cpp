#include "rpc/client/key_chain.hpp"

#include "rpc/client/client_session.hpp"

#include <boost/asio/co_spawn.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace bellhop::rpc {
namespace {

asio::awaitable<auth::Proof> prove_with(std::shared_ptr<Signer> signer, auth::Nonce nonce) {
  const Signature signature = co_await signer->sign(auth::message_to_sign(nonce));
  co_return auth::make_proof(signer->public_key(), signature);
}

Error signer_failure(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::exception& error) {
    return {Errc::unauthenticated, fmt::format("the signer failed: {}", error.what())};
  } catch (...) {
    return {Errc::unauthenticated, "the signer failed"};
  }
}

}  // namespace

/// Asks its signer one thing at a time, or a guest that hangs up after each challenge could pile up
/// requests to a key service.
class KeyChain::Key : public std::enable_shared_from_this<Key> {
 public:
  Key(asio::any_io_executor strand, std::shared_ptr<Signer> signer)
      : strand_(std::move(strand)), signer_(std::move(signer)) {}

  bool is_busy() const { return busy_; }

  void answer(const auth::Nonce& nonce, std::weak_ptr<ClientSession> session) {
    if (std::exchange(busy_, true)) {
      next_.emplace(nonce, std::move(session));
      return;
    }
    asio::co_spawn(strand_, prove_with(signer_, nonce),
                   [self = shared_from_this(), session = std::move(session)](
                       const std::exception_ptr& thrown, const auth::Proof& proof) {
                     self->deliver(session.lock(), thrown, proof);
                   });
  }

 private:
  void deliver(const std::shared_ptr<ClientSession>& session, const std::exception_ptr& thrown,
               const auth::Proof& proof) {
    busy_ = false;
    if (session && thrown) session->end(signer_failure(thrown));
    if (session && !thrown) session->prove(proof);
    const auto next = std::exchange(next_, std::nullopt);
    if (next && !next->second.expired()) answer(next->first, next->second);
  }

  asio::any_io_executor strand_;
  std::shared_ptr<Signer> signer_;
  bool busy_ = false;
  std::optional<std::pair<auth::Nonce, std::weak_ptr<ClientSession>>> next_;
};

KeyChain::KeyChain(const asio::any_io_executor& strand,
                   const std::vector<std::shared_ptr<Signer>>& signers) {
  for (const auto& signer : signers) keys_.push_back(std::make_shared<Key>(strand, signer));
}

void KeyChain::answer(const auth::Nonce& nonce, std::weak_ptr<ClientSession> session) {
  keys_[current_]->answer(nonce, std::move(session));
}

void KeyChain::on_interruption() {
  if (!keys_[current_]->is_busy()) return;
  current_ = (current_ + 1) % keys_.size();
  forget_refusals();  // The signer that was passed over has not failed.
}

std::optional<Error> KeyChain::on_refusal(const Error& reason) {
  refusals_.push_back(reason.message());
  current_ = (current_ + 1) % keys_.size();
  if (refusals_.size() < keys_.size()) return std::nullopt;
  return Error(Errc::unauthenticated, fmt::to_string(fmt::join(refusals_, "; ")));
}

}  // namespace bellhop::rpc
