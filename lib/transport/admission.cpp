#include "transport/admission.hpp"

#include <fmt/core.h>

#include <sys/socket.h>
// After sys/socket.h, which it needs.
#include <linux/vm_sockets.h>

namespace bellhop::transport {

Peer identify_peer(int socket, Address::Kind kind) {
  Peer peer;
  if (kind == Address::Kind::vsock) {
    peer.transport = "vsock";
    sockaddr_vm address{};
    socklen_t size = sizeof address;
    if (::getpeername(socket, reinterpret_cast<sockaddr*>(&address), &size) == 0) {
      peer.cid = address.svm_cid;
    }
    return peer;
  }

  peer.transport = "unix";
  ucred credentials{};
  socklen_t size = sizeof credentials;
  if (::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials, &size) == 0) {
    peer.uid = credentials.uid;
    peer.gid = credentials.gid;
    if (credentials.pid != 0) peer.pid = credentials.pid;  // Zero from another PID namespace.
  }
  return peer;
}

std::optional<Error> judge_peer(Peer& peer, std::uint32_t own_uid) {
  if (peer.transport == "vsock") {
    // Through vsock loopback, the workload could otherwise call its own root agent.
    if (peer.cid != std::uint32_t{VMADDR_CID_HOST}) {
      return Error(Errc::unauthenticated, "over vsock, only the host may call");
    }
    peer.allowed_by = "none";
  } else if (peer.uid == 0U) {
    peer.allowed_by = "root";
  } else if (peer.uid == own_uid) {
    peer.allowed_by = "same-uid";
  } else {
    const auto who = peer.uid ? fmt::format("uid {}", *peer.uid) : "a peer without credentials";
    return Error(Errc::unauthenticated,
                 fmt::format("{} may not call a server that runs as uid {}", who, own_uid));
  }
  return std::nullopt;
}

}  // namespace bellhop::transport
