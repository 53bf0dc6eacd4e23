#include "command/attach/keyboard.hpp"

#include "command/display/local_terminal.hpp"
#include "command/display/output.hpp"
#include "command/exit_status.hpp"
#include "os/posix.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <deque>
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

[[noreturn]] void hang_up(std::string_view reason) {
  RawMode::leave();
  print_error(reason);
  std::_Exit(exit_own_failure);
}

/// The keys that the guest has yet to take.
class KeyBacklog {
 public:
  bool empty() const { return pieces_.empty(); }

  void add(std::string keys) {
    if (keys.empty()) return;
    bytes_ += keys.size();
    if (bytes_ > max_bytes) hang_up("hung up, since 64 MiB of input is waiting for the guest");
    pieces_.push_back(std::move(keys));
  }

  /// Sends what needs no wait. Gives false if the socket takes no more.
  bool send_to(const Fd& socket) {
    while (!pieces_.empty()) {
      std::string& piece = pieces_.front();
      const ssize_t count =
          ::send(socket.get(), piece.data(), piece.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
      if (count < 0) return errno == EAGAIN || errno == EINTR;
      bytes_ -= static_cast<std::size_t>(count);
      if (piece.erase(0, static_cast<std::size_t>(count)).empty()) pieces_.pop_front();
    }
    return true;
  }

 private:
  static constexpr std::size_t max_bytes = 64 << 20;

  std::deque<std::string> pieces_;
  std::size_t bytes_ = 0;
};

/// It reads on while the guest takes nothing, or the escape would wait behind a long paste.
void pass_keys_to(const Fd& socket) {
  EscapeFilter escape;
  KeyBacklog backlog;
  std::array<char, 4096> keys{};
  for (int terminal = STDIN_FILENO;
       backlog.send_to(socket) && (terminal >= 0 || !backlog.empty());) {
    std::array<pollfd, 2> ends{
        {{terminal, POLLIN, 0}, {backlog.empty() ? -1 : socket.get(), POLLOUT, 0}}};
    if (::poll(ends.data(), ends.size(), -1) < 0 || ends[0].revents == 0) continue;

    const ssize_t count = ::read(terminal, keys.data(), keys.size());
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (count <= 0) {
      terminal = -1;
      continue;
    }
    auto passed = escape.filter({keys.data(), static_cast<std::size_t>(count)});
    if (!passed) hang_up("hung up on ~.");
    backlog.add(std::move(*passed));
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
