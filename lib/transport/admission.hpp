#pragma once

#include <bellhop/address.hpp>
#include <bellhop/error.hpp>
#include <bellhop/peer.hpp>

#include <optional>

namespace bellhop::transport {

/// What the kernel says of the other end of an accepted socket. Fields it cannot give stay empty.
Peer identify_peer(int socket, Address::Kind kind);

/// Applies the rules on who may call to a server that runs as `own_uid`. Either names the rule that
/// lets the peer in, in `allowed_by`, or gives the refusal.
std::optional<Error> judge_peer(Peer& peer, std::uint32_t own_uid);

}  // namespace bellhop::transport
