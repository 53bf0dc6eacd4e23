#include "transport/peer_check.hpp"

#include "os/socket.hpp"
#include "os/vsock.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bellhop::transport {
namespace {

/// As they were when the peer connected, so unlike /proc, they cannot be a later process's.
std::vector<std::uint32_t> groups_of_peer(int socket) {
  socklen_t size = 0;
  ::getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, nullptr, &size);
  std::vector<std::uint32_t> groups(size / sizeof(gid_t));
  if (size == 0 || ::getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, groups.data(), &size) < 0) {
    return {};
  }
  return groups;
}

}  // namespace

Credentials identify_peer(int socket) {
  Peer peer;
  const int family = family_of(socket);
  if (family != AF_VSOCK && family != AF_UNIX) {
    peer.transport = "stream";
    return {std::move(peer)};
  }
  if (family == AF_VSOCK) {
    peer.transport = "vsock";
    sockaddr_storage address{};
    socklen_t size = sizeof address;
    if (::getpeername(socket, reinterpret_cast<sockaddr*>(&address), &size) == 0) {
      peer.cid = vsock::load(address).cid;
    }
    return {std::move(peer)};
  }

  peer.transport = "unix";
  ucred credentials{};
  socklen_t size = sizeof credentials;
  if (::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials, &size) == 0) {
    peer.uid = credentials.uid;
    peer.gid = credentials.gid;
    if (credentials.pid != 0) peer.pid = credentials.pid;  // Zero from another PID namespace.
  }
  return {std::move(peer), groups_of_peer(socket)};
}

std::optional<Error> check_peer(Credentials& caller, const detail::ListenValues& rules,
                                std::uint32_t own_uid) {
  Peer& peer = caller.peer;
  const bool group_counts = rules.gid && rules.peer_auth == PeerAuth::same_uid_or_listen_gid;

  if (peer.transport == "vsock") {
    // Through vsock loopback, any local user could otherwise connect, with no credentials to check.
    if (peer.cid != vsock::host_cid) {
      return Error(Errc::unauthenticated, "over vsock, only the host may call");
    }
    peer.allowed_by = "none";
  } else if (peer.uid == 0U) {
    peer.allowed_by = "root";
  } else if (rules.peer_auth == PeerAuth::none || peer.transport == "stream") {
    peer.allowed_by = "none";
  } else if (peer.uid == own_uid) {
    peer.allowed_by = "same-uid";
  } else if (group_counts &&
             (peer.gid == rules.gid || std::ranges::count(caller.groups, *rules.gid) > 0)) {
    peer.allowed_by = "listen-gid";
  } else {
    const auto who = peer.uid ? fmt::format("uid {}", *peer.uid) : "a peer without credentials";
    const auto unless = group_counts ? fmt::format(", unless it is in group {}", *rules.gid) : "";
    return Error(
        Errc::unauthenticated,
        fmt::format("{} may not call a server that runs as uid {}{}", who, own_uid, unless));
  }
  return std::nullopt;
}

Error keys_needed(std::string_view subject) {
  return Error(Errc::invalid_params,
               fmt::format("{} without a key, and no_auth is not set", subject))
      .with_field("no_auth");
}

}  // namespace bellhop::transport
