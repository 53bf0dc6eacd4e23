#include "os/vsock.hpp"

#include <bellhop/error.hpp>

namespace bellhop::vsock {
namespace {

[[noreturn]] void refuse() {
  throw Error(Errc::unsupported, "this program was built without vsock");
}

}  // namespace

bool is_built() { return false; }

void require() { refuse(); }

socklen_t store(const Name& /*name*/, sockaddr_storage& /*storage*/) { refuse(); }

Name load(const sockaddr_storage& /*storage*/) { refuse(); }

void size_receive_buffer(int /*socket*/) { refuse(); }

}  // namespace bellhop::vsock
