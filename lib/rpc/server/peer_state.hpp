#pragma once

#include "rpc/server/peer_authenticator.hpp"
#include "support/time.hpp"

#include <bellhop/peer.hpp>

namespace bellhop::rpc {

/// What a server knows of one peer. The built-in methods `hello` and `auth` change it.
struct PeerState {
  PeerState(Peer given, PeerAuthenticator::Keys keys)
      : peer(std::make_shared<const Peer>(std::move(given))), authenticator(std::move(keys)) {}

  bool is_authenticated() const { return authenticator.is_authenticated(); }

  /// It is replaced and never changed, so that each call keeps the one that it started with.
  std::shared_ptr<const Peer> peer;
  PeerAuthenticator authenticator;
  /// A peer that has not called `hello` may not know of events, so it gets no `progress`.
  bool said_hello = false;
  /// The longest silence that the peer has promised; zero is no promise.
  Duration keepalive{};
};

}  // namespace bellhop::rpc
