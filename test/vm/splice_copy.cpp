// Copies a pipe to a file with `splice`, as `pv` does. It holds the file open for writing inside
// the kernel while it waits for the pipe, which keeps a freeze waiting.
#include <fcntl.h>
#include <unistd.h>

int main() {
  for (;;) {
    const ssize_t copied = ::splice(STDIN_FILENO, nullptr, STDOUT_FILENO, nullptr, 4096, 0);
    if (copied <= 0) return copied == 0 ? 0 : 1;
  }
}
