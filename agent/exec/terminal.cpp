#include "exec/terminal.hpp"

#include "support/posix.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>

#include <cstdlib>

namespace bellhop::agent::exec {

Terminal open_terminal(TerminalSize size, std::optional<uid_t> owner) {
  constexpr std::string_view action = "open a terminal through /dev/ptmx and /dev/pts";
  constexpr int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  Fd master(checked(::posix_openpt(flags), action));
  checked(::unlockpt(master.get()), action);
  Fd slave(checked(::ioctl(master.get(), TIOCGPTPEER, flags), action));
  if (owner) checked(::fchown(slave.get(), *owner, -1U), "give a terminal to its user");

  termios modes{};
  checked(::tcgetattr(slave.get(), &modes), action);
  modes.c_iflag |= IUTF8;  // Or erasing would take one byte of a character.
  checked(::tcsetattr(slave.get(), TCSANOW, &modes), action);
  set_terminal_size(master, size);
  return {std::move(master), std::move(slave)};
}

void set_terminal_size(const Fd& terminal, TerminalSize size) {
  const winsize window{size.rows, size.cols, 0, 0};
  checked(::ioctl(terminal.get(), TIOCSWINSZ, &window), "resize a terminal");
}

std::string end_of_file_keys(int master, char last) {
  termios modes{};
  if (::tcgetattr(master, &modes) < 0 || modes.c_cc[VEOF] == _POSIX_VDISABLE) return {};
  const auto key = static_cast<char>(modes.c_cc[VEOF]);
  // Within a line, the key only hands that line over.
  const bool within_line =
      (modes.c_lflag & ICANON) != 0 && last != '\n' && last != '\r' && last != key;
  std::string keys(within_line ? 2 : 1, key);
  return keys;
}

}  // namespace bellhop::agent::exec
