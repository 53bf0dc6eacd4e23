#include "harness/console.hpp"

#include "os/posix.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>

#include <array>

namespace bellhop::test {
namespace {

constexpr int terminal_flags = O_RDWR | O_NOCTTY | O_CLOEXEC;

/// A session's leader gets the first terminal that it opens.
Words on_terminal(const std::string& path, Words words) {
  words.insert(words.begin(),
               {"env", "NO_COLOR=1", "setsid", "sh", "-c", R"(exec "$@" <>"$0" >&0 2>&0)", path});
  return words;
}

}  // namespace

PseudoTerminal::PseudoTerminal()
    : master_(checked(::posix_openpt(terminal_flags), "open a terminal")) {
  checked(::unlockpt(master_.get()), "unlock a terminal");
  slave_ = Fd(checked(::ioctl(master_.get(), TIOCGPTPEER, terminal_flags), "open a terminal"));
  resize(30, 100);
  first_modes_ = modes();
}

std::string PseudoTerminal::path() const {
  std::array<char, 64> name{};
  ::ptsname_r(master_.get(), name.data(), name.size());
  return name.data();
}

void PseudoTerminal::type(std::string_view keys) const { write_all(master_.get(), keys, "keys"); }

void PseudoTerminal::resize(std::uint16_t rows, std::uint16_t cols) const {
  const winsize window{rows, cols, 0, 0};
  checked(::ioctl(master_.get(), TIOCSWINSZ, &window), "resize a terminal");
}

std::string PseudoTerminal::expect(std::string_view text) {
  while (shown_.find(text) == std::string::npos) {
    pollfd screen{master_.get(), POLLIN, 0};
    REQUIRE_MESSAGE(::poll(&screen, 1, 60'000) == 1, "no ", std::string(text), " in: ", shown_);
    std::array<char, 4096> page{};
    const ssize_t count = checked(::read(screen.fd, page.data(), page.size()), "read a terminal");
    shown_.append(page.data(), static_cast<std::size_t>(count));
  }
  std::string before = shown_.substr(0, shown_.find(text));
  shown_.erase(0, before.size() + text.size());
  return before;
}

bool PseudoTerminal::is_raw() const {
  termios now{};
  ::tcgetattr(slave_.get(), &now);
  return (now.c_lflag & (ICANON | ECHO | ISIG)) == 0;
}

std::string PseudoTerminal::modes() const { return output_of({"stty", "-g", "-F", path()}); }

Console::Console(const Words& words) : program(on_terminal(path(), words)) {}

}  // namespace bellhop::test
