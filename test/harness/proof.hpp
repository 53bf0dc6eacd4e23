#pragma once

#include "auth/challenge.hpp"
#include "harness/loop.hpp"

#include <bellhop/codec.hpp>

namespace bellhop::test {

/// The params of `auth` that answer this result of `hello`.
inline json::value proof_for(PrivateKey key, const json::value& hello) {
  const auth::Nonce nonce = auth::decode_nonce(hello.at("nonce").as_string()).value();
  const Signature signature = Loop().wait(key.sign(auth::message_to_sign(nonce)));
  const auth::Proof proof = auth::make_proof(key.public_key(), signature);
  return to_json(proof);
}

}  // namespace bellhop::test
