#include "command/display/local_terminal.hpp"

#include "os/posix.hpp"

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>

namespace bellhop::command {
namespace {

// NOLINTBEGIN(*-global-variables): a signal handler can reach nothing else.
termios usual_modes;
std::atomic<bool> is_raw = false;
// NOLINTEND(*-global-variables)

int set_raw_modes() {
  termios modes = usual_modes;
  ::cfmakeraw(&modes);
  return ::tcsetattr(STDIN_FILENO, TCSANOW, &modes);
}

bool has_handler(int signal, void (*handler)(int)) {
  struct sigaction action{};
  return ::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == handler;
}

bool would_end_process(int signal) {
  constexpr std::array harmless = {SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH};
  return std::ranges::count(harmless, signal) == 0 && has_handler(signal, SIG_DFL);
}

}  // namespace

std::optional<TerminalSize> local_terminal_size() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    winsize window{};
    if (::ioctl(fd, TIOCGWINSZ, &window) == 0 && window.ws_row > 0 && window.ws_col > 0) {
      return TerminalSize{window.ws_row, window.ws_col};
    }
  }
  return std::nullopt;
}

void wait_for_foreground() {
  ::tcdrain(STDIN_FILENO);  // NOLINT(*-mt-unsafe): glibc's is safe.
}

RawMode::RawMode() {
  checked(::tcgetattr(STDIN_FILENO, &usual_modes), "read the terminal's modes");
  for (int signal = 1; signal < NSIG; ++signal) {
    if (would_end_process(signal)) static_cast<void>(std::signal(signal, die_of));
  }
  is_raw = true;
  checked(set_raw_modes(), "put the terminal in raw mode");
}

RawMode::~RawMode() { leave(); }

void RawMode::leave() {
  if (is_raw.exchange(false)) ::tcsetattr(STDIN_FILENO, TCSANOW, &usual_modes);
}

void RawMode::enter_again() {
  if (is_raw) set_raw_modes();
}

void die_of(int signal) {
  RawMode::leave();
  static_cast<void>(std::signal(signal, SIG_DFL));
  sigset_t only;
  ::sigemptyset(&only);
  ::sigaddset(&only, signal);
  ::pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  static_cast<void>(std::raise(signal));
  ::_exit(128 + signal);  // As a container's PID 1, which no signal ends by default.
}

bool is_ignored(int signal) { return has_handler(signal, SIG_IGN); }

}  // namespace bellhop::command
