#include "runtime/process.hpp"

#include "os/posix.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <sys/stat.h>

#include <csignal>

namespace bellhop::agent {

void prepare_process() {
  reserve_standard_descriptors();
  ::umask(022);

  // Left to itself, glibc raises these with each large buffer, and then keeps a burst's memory.
  ::mallopt(M_MMAP_THRESHOLD, 1 << 20);  // NOLINT(*-mt-unsafe): no thread has started.
  ::mallopt(M_TRIM_THRESHOLD, 4 << 20);  // NOLINT(*-mt-unsafe)
  // What one thread has freed must serve the others, and a trim reaches only this arena's top.
  ::mallopt(M_ARENA_MAX, 1);  // NOLINT(*-mt-unsafe)

  // A command that closes its input, or a write past a file size limit, is an error like any other.
  for (const int signal : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(signal, SIG_IGN));
}

int pass_descriptor(int descriptor) {
  checked(::fcntl(descriptor, F_SETFD, 0), "hand a descriptor over");
  return descriptor;
}

Fd inherit_descriptor(std::optional<int> descriptor) {
  if (!descriptor) return {};
  checked(::fcntl(*descriptor, F_SETFD, FD_CLOEXEC), "take a descriptor over");
  return Fd(*descriptor);
}

}  // namespace bellhop::agent
