#include "command/conversation/keyboard.hpp"

#include "command/conversation/local_terminal.hpp"
#include "command/display/output.hpp"
#include "command/exit_status.hpp"
#include "os/posix.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <thread>

namespace bellhop::command {
namespace {

class EscapeFilter {
 public:
  /// Gives the keys to pass on, or nothing if the user wants out.
  std::optional<std::string> filter(std::string_view keys) {
    std::string passed;
    for (const char key : keys) {
      if (std::exchange(after_tilde_, false)) {
        if (key == '.') return std::nullopt;
        if (key != '~') passed += '~';
      } else if (at_line_start_ && key == '~') {
        after_tilde_ = true;
        continue;
      }
      passed += key;
      at_line_start_ = key == '\r' || key == '\n';
    }
    return passed;
  }

 private:
  bool at_line_start_ = true;
  bool after_tilde_ = false;
};

[[noreturn]] void hang_up() {
  RawMode::leave();
  complain("hung up on ~.");
  std::_Exit(exit_own_failure);
}

void pass_keys_to(const Fd& socket) {
  EscapeFilter escape;
  std::array<char, 4096> keys{};
  for (;;) {
    pollfd terminal{STDIN_FILENO, POLLIN, 0};
    ::poll(&terminal, 1, -1);
    const ssize_t count = ::read(STDIN_FILENO, keys.data(), keys.size());
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (count <= 0) return;
    const auto passed = escape.filter({keys.data(), static_cast<std::size_t>(count)});
    if (!passed) hang_up();
    if (!send_all(socket.get(), *passed)) return;
  }
}

}  // namespace

Fd watch_keyboard() {
  std::array<int, 2> ends{};
  checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()),
          "create a socket pair");
  std::thread(pass_keys_to, Fd(ends[1])).detach();
  return Fd(ends[0]);
}

}  // namespace bellhop::command
