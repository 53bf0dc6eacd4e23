#include "os/vsock.hpp"

#include "os/posix.hpp"

#include <linux/vm_sockets.h>

#include <cstring>

namespace bellhop::vsock {

static_assert(host_cid == VMADDR_CID_HOST);

bool is_built() { return true; }

void require() {}

socklen_t store(const Name& name, sockaddr_storage& storage) {
  sockaddr_vm address{};
  address.svm_family = AF_VSOCK;
  address.svm_cid = name.cid.value_or(VMADDR_CID_ANY);
  address.svm_port = name.port;
  std::memcpy(&storage, &address, sizeof address);
  return sizeof address;
}

Name load(const sockaddr_storage& storage) {
  sockaddr_vm address{};
  std::memcpy(&address, &storage, sizeof address);
  return {address.svm_cid, address.svm_port};
}

/// These kernels charge each unread packet 576 bytes of the buffer, and reset the connection with
/// ENOBUFS when that runs out: after 455 small packets by default. Linux commit 059b7dbd20a6 began
/// that, and 2a12c05aef21 ended it. The range for 6.18 is a generous estimate. Other kernels keep
/// the default, since each connection can fill its buffer with the guest's memory.
void size_receive_buffer(int socket) {
  const auto is_between = [](const char* first, const char* fixed) {
    return kernel_is_at_least(first) && !kernel_is_at_least(fixed);
  };
  if (!is_between("6.12.92", "6.12.101") && !is_between("6.18.34", "6.18.50") &&
      !is_between("7.0.11", "7.1.6")) {
    return;
  }
  constexpr std::uint64_t bytes = 8 << 20;
  for (const int option : {SO_VM_SOCKETS_BUFFER_MAX_SIZE, SO_VM_SOCKETS_BUFFER_SIZE}) {
    checked(::setsockopt(socket, AF_VSOCK, option, &bytes, sizeof bytes), "size a vsock's buffer");
  }
}

}  // namespace bellhop::vsock
