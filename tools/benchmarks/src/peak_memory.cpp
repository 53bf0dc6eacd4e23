// Runs a program, and prints the most memory that it had resident, in KiB.
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>

int main(int argc, char** argv) {
  pid_t pid = 0;
  if (argc < 2 || ::posix_spawn(&pid, argv[1], nullptr, nullptr, argv + 1, environ) != 0) return 2;
  int status = 0;
  rusage usage{};
  if (::wait4(pid, &status, 0, &usage) < 0 || status != 0) return 1;
  std::printf("%ld\n", usage.ru_maxrss);
}
