#include "transport/vsock.hpp"

#include <linux/vm_sockets.h>

#include <cstring>

namespace bellhop::transport::vsock {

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

}  // namespace bellhop::transport::vsock
