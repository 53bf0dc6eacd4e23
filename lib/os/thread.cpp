#include "os/thread.hpp"

#include <bellhop/error.hpp>

#include <fmt/format.h>

#include <csignal>

namespace bellhop {

std::thread start_thread(std::string_view purpose, std::function<void()> work) try {
  return std::thread([work = std::move(work)] {
    sigset_t blocked;
    ::sigfillset(&blocked);
    // If the signal of a fault is blocked, the kernel kills the process without running a handler.
    for (const int fault : {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP}) ::sigdelset(&blocked, fault);
    ::pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
    work();
  });
} catch (const std::system_error& error) {
  throw Error(Errc::busy, fmt::format("no thread for {}: {}", purpose, error.what()));
}

}  // namespace bellhop
