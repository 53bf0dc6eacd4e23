// Usage: lying-agent LIE. Tells that lie to each host that connects to the listener on its
// standard input.
#define DOCTEST_CONFIG_IMPLEMENT
#include "harness/lies.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>

int main(int argc, char** argv) try {
  if (argc != 2) return 2;
  static_cast<void>(std::signal(SIGCHLD, SIG_IGN));
  for (int connection = 0; (connection = ::accept4(STDIN_FILENO, nullptr, nullptr, 0)) >= 0;) {
    if (::fork() == 0) {
      ::prctl(PR_SET_PDEATHSIG, SIGKILL);
      bellhop::test::Loop loop;
      bellhop::test::ScriptedPeer host(loop, {loop.executor(), {}, connection});
      bellhop::test::tell_lie(host, argv[1]);
      return 0;
    }
    ::close(connection);
  }
  return 1;
} catch (const std::exception&) {
  return 1;
}
