#pragma once

#include <bellhop/error.hpp>
#include <bellhop/listener.hpp>
#include <bellhop/peer.hpp>

#include <optional>
#include <vector>

namespace bellhop::transport {

/// What the kernel says of the other end of an accepted socket. Fields it cannot give stay empty.
struct Credentials {
  Peer peer;
  std::vector<std::uint32_t> groups = {};  ///< The supplementary ones.
};

Credentials identify_peer(int socket, Address::Kind kind);

/// Applies a listener's rules on who may call, for a server that runs as `own_uid`. Either names
/// the rule that lets the peer in, in `allowed_by`, or gives the refusal. Keys come later.
std::optional<Error> check_peer(Credentials& caller, const detail::ListenValues& rules,
                                std::uint32_t own_uid);

/// As the wire and the command line spell a policy.
std::string_view name_of(PeerAuth policy);
std::optional<PeerAuth> parse_peer_auth(std::string_view name);

}  // namespace bellhop::transport
