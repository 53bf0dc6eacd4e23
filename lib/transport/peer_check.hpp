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

/// For anything but a Unix or vsock socket, the peer's `transport` is "stream".
Credentials identify_peer(int socket);

/// Applies a listener's rules on who may call, for a server that runs as `own_uid`. Either names
/// the rule that lets the peer in, in `allowed_by`, or gives the refusal. Keys come later.
std::optional<Error> check_peer(Credentials& caller, const detail::ListenValues& rules,
                                std::uint32_t own_uid);

/// The error for a socket that cannot tell who its peer is, and has neither keys nor `no_auth`.
Error keys_needed(std::string_view subject);

}  // namespace bellhop::transport
