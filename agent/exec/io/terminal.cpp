#include "exec/io/terminal.hpp"

#include "os/posix.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>

#include <cstdlib>

namespace bellhop::agent::exec {
namespace {

constexpr Duration shortest_pause(5);
constexpr Duration max_pause(1000);

void set_size(const Pty& pty, TerminalSize size) {
  const winsize window{size.rows, size.cols, 0, 0};
  checked(::ioctl(pty.master.get(), TIOCSWINSZ, &window), "resize a terminal");
}

termios modes_of(const Pty& pty) {
  termios modes{};
  ::tcgetattr(pty.master.get(), &modes);
  return modes;
}

}  // namespace

Pty open_pty(TerminalSize size, std::optional<uid_t> owner) {
  constexpr std::string_view action = "open a terminal through /dev/ptmx and /dev/pts";
  constexpr int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  Pty pty;
  pty.master = Fd(checked(::posix_openpt(flags | O_NONBLOCK), action));
  checked(::unlockpt(pty.master.get()), action);
  pty.slave = Fd(checked(::ioctl(pty.master.get(), TIOCGPTPEER, flags), action));
  if (owner) checked(::fchown(pty.slave.get(), *owner, -1U), "give a terminal to its user");

  termios modes = modes_of(pty);
  modes.c_iflag |= IUTF8;  // Or erasing would take one byte of a character.
  checked(::tcsetattr(pty.slave.get(), TCSANOW, &modes), action);
  set_size(pty, size);
  return pty;
}

std::optional<Pty> open_pty_like(int model) try {
  winsize window{};
  if (::ioctl(model, TIOCGWINSZ, &window) < 0) return std::nullopt;
  Pty pty = open_pty({window.ws_row, window.ws_col}, std::nullopt);
  termios modes = modes_of(pty);
  modes.c_oflag = 0;
  ::tcsetattr(pty.slave.get(), TCSANOW, &modes);
  return pty;
} catch (const Error&) {
  return std::nullopt;
}

void Terminal::resize(TerminalSize size) const { set_size(pty_, size); }

void Terminal::type_end_of_file() {
  at_end_ = true;
  last_was_raw_ = false;
  pause_ = shortest_pause;
  look(true);
}

void Terminal::keep_input_ended() {
  at_end_ = true;
  last_was_raw_ = true;
  pause_ = shortest_pause;
  look(false);
}

void Terminal::look(bool is_first) {
  const termios modes = modes_of(pty_);
  const cc_t key = modes.c_cc[VEOF];
  const bool is_raw = (modes.c_lflag & ICANON) == 0;
  pollfd unread{pty_.slave.get(), POLLIN, 0};
  const bool is_due = is_first || (::poll(&unread, 1, 0) == 0 && !(is_raw && last_was_raw_));
  if (is_due && key != _POSIX_VDISABLE && ::write(pty_.master.get(), &key, 1) == 1) {
    last_was_raw_ = is_raw;
    pause_ = shortest_pause;
  }

  timer_.expires_after(std::exchange(pause_, std::min(2 * pause_, max_pause)));
  timer_.async_wait([weak = weak_from_this()](boost::system::error_code error) {
    if (const auto self = weak.lock(); !error && self && self->at_end_) self->look(false);
  });
}

}  // namespace bellhop::agent::exec
