#include "transport/endpoint.hpp"

#include "support/posix.hpp"

#include <linux/vm_sockets.h>
#include <sys/un.h>

namespace bellhop::transport {

Endpoint::Endpoint(const Address& address) {
  if (address.kind() == Address::Kind::vsock) {
    auto& vsock = reinterpret_cast<sockaddr_vm&>(storage_);
    vsock.svm_family = AF_VSOCK;
    vsock.svm_cid = address.cid().value_or(VMADDR_CID_ANY);  // A restored guest may get a new one.
    vsock.svm_port = address.port();
    size_ = sizeof vsock;
  } else {
    auto& local = reinterpret_cast<sockaddr_un&>(storage_);
    local.sun_family = AF_UNIX;
    address.path().copy(local.sun_path, sizeof local.sun_path - 1);
    size_ = sizeof local;
  }
}

Fd Endpoint::open_socket() const {
  return Fd(checked(::socket(family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "open",
                    family() == AF_VSOCK ? "a vsock socket" : "a Unix socket"));
}

}  // namespace bellhop::transport
