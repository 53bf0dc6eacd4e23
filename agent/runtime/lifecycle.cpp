#include "runtime/lifecycle.hpp"

#include "support/posix.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <malloc.h>
#include <sys/stat.h>

#include <csignal>
#include <cstring>

namespace bellhop::agent {

using namespace std::chrono_literals;

void prepare_process() {
  reserve_standard_descriptors();
  ::umask(022);

  // Left to itself, glibc raises these with each large buffer, and then keeps a burst's memory.
  ::mallopt(M_MMAP_THRESHOLD, 1 << 20);  // NOLINT(*-mt-unsafe): no thread has started.
  ::mallopt(M_TRIM_THRESHOLD, 2 << 20);  // NOLINT(*-mt-unsafe)

  // A command that closes its input, or a write past a file size limit, is an error like any other.
  for (const int signal : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(signal, SIG_IGN));
  sigset_t none;
  ::sigemptyset(&none);
  ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

Lifecycle::Lifecycle(asio::io_context& loop, Log log)
    : loop_(loop), log_(log), signals_(loop, SIGTERM, SIGINT) {}

bool Lifecycle::run(Server& server) {
  bool clean = false;
  asio::co_spawn(loop_, stop_on_signal(server), [&](const std::exception_ptr& error, bool result) {
    clean = !error && result;
    loop_.stop();
  });

  while (!loop_.stopped()) {
    try {
      loop_.run();
    } catch (const std::exception& error) {
      // Such as a failed allocation in one connection. The others, and the guest, still need us.
      log_(LogLevel::error, error.what());
    }
  }
  return clean;
}

asio::awaitable<bool> Lifecycle::stop_on_signal(Server& server) {
  const int signal = co_await signals_.async_wait(asio::use_awaitable);
  log_(LogLevel::info, fmt::format("stopping on SIG{}", ::sigabbrev_np(signal)));
  co_return co_await server.stop(2s);
}

}  // namespace bellhop::agent
