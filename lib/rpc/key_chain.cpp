#include "rpc/key_chain.hpp"

#include "rpc/client_session.hpp"

#include <boost/asio/co_spawn.hpp>
#include <fmt/format.h>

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

void KeyChain::answer(const asio::any_io_executor& strand, const auth::Nonce& nonce,
                      std::weak_ptr<ClientSession> session) const {
  auto on_done = [weak = std::move(session)](const std::exception_ptr& thrown,
                                             const auth::Proof& proof) {
    const auto session = weak.lock();
    if (!session) return;
    if (thrown) {
      session->end(signer_failure(thrown));
    } else {
      session->prove(proof);
    }
  };
  asio::co_spawn(strand, prove_with(signers_[present_], nonce), std::move(on_done));
}

std::optional<Error> KeyChain::on_refusal(const Error& reason) {
  refusals_.push_back(reason.message());
  present_ = (present_ + 1) % signers_.size();
  if (refusals_.size() < signers_.size()) return std::nullopt;
  return Error(Errc::unauthenticated, fmt::to_string(fmt::join(refusals_, "; ")));
}

}  // namespace bellhop::rpc
