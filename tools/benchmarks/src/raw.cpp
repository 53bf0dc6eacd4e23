// The floor: a Unix socket with no protocol, and `posix_spawn`.
#include "posix.hpp"

#include <sys/epoll.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/un.h>

namespace {

using measure::require;
using measure::Words;

/// `attach` is `bind` or `connect`.
int open_socket(const std::string& path, int (*attach)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{AF_UNIX, {}};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  const int socket = ::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  require(attach(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0,
          "cannot use the socket's path");
  return socket;
}

void write_all(int socket, std::string_view bytes) {
  require(::write(socket, bytes.data(), bytes.size()) == std::ssize(bytes), "cannot write");
}

std::string_view read_some(int socket, std::string& buffer) {
  const ssize_t count = ::read(socket, buffer.data(), buffer.size());
  require(count >= 0, "cannot read");
  return {buffer.data(), static_cast<std::size_t>(count)};
}

/// How a side waits for its next message.
enum class Wait : bool { in_read, in_epoll };

/// Reads a socket's messages.
template <Wait wait>
class Receiver {
 public:
  explicit Receiver(int socket) : socket_(socket) {
    epoll_event event{EPOLLIN, {}};
    require(wait == Wait::in_read || ::epoll_ctl(epoll_, EPOLL_CTL_ADD, socket, &event) == 0,
            "cannot watch the socket");
  }
  Receiver(const Receiver&) = delete;
  Receiver& operator=(const Receiver&) = delete;
  ~Receiver() { ::close(epoll_); }

  std::string_view next() {
    epoll_event event{};
    require(wait == Wait::in_read || ::epoll_wait(epoll_, &event, 1, -1) == 1, "cannot wait");
    return read_some(socket_, buffer_);
  }

 private:
  int socket_;
  int epoll_ = ::epoll_create1(EPOLL_CLOEXEC);
  std::string buffer_ = std::string(4096, '\0');
};

/// A first message that is a path asks for that file. Any other is echoed, as are the rest.
template <Wait wait>
void converse(int socket) {
  Receiver<wait> receiver(socket);
  std::string_view message = receiver.next();
  if (message.starts_with('/')) {
    const measure::InputFile file{std::string(message)};
    const int room = measure::piece_bytes;  // As Bellhop asks for.
    ::setsockopt(socket, SOL_SOCKET, SO_SNDBUF, &room, sizeof room);
    while (::sendfile(socket, file.descriptor(), nullptr, measure::piece_bytes) > 0) continue;
    return;
  }
  for (; !message.empty(); message = receiver.next()) write_all(socket, message);
}

template <Wait wait>
void serve(const std::string& path, const Words& /*words*/) {
  const int listener = open_socket(path, ::bind);
  require(::listen(listener, 8) == 0, "cannot listen");
  for (int socket = 0; (socket = ::accept(listener, nullptr, nullptr)) >= 0; ::close(socket)) {
    converse<wait>(socket);
  }
}

template <Wait wait>
void echo(const std::string& path, const Words& words) {
  const int socket = open_socket(path, ::connect);
  Receiver<wait> receiver(socket);
  const std::string sent = measure::echo_text();
  measure::echo(words, [&](int in_flight, int each) {
    require(in_flight == 1, "a raw socket has one call in flight");
    for (int i = 0; i < each; ++i) {
      write_all(socket, sent);
      require(receiver.next() == sent, "the echo differs");
    }
  });
}

void download(const std::string& path, const Words& words) {
  const int socket = open_socket(path, ::connect);
  std::string buffer(measure::piece_bytes, '\0');
  measure::print_copy([&] {
    write_all(socket, words.at(0));
    std::uint64_t bytes = 0;
    while (const std::size_t count = read_some(socket, buffer).size()) bytes += count;
    return bytes;
  });
}

void exec(const std::string& /*path*/, const Words& words) {
  constexpr int times = 100;
  measure::print_rate(times, [&] {
    for (int i = 0; i < times; ++i) measure::await_success(measure::spawn(words));
  });
}

}  // namespace

int main(int argc, char** argv) {
  return measure::run_main(argc, argv,
                           {{"serve", serve<Wait::in_read>},
                            {"echo", echo<Wait::in_read>},
                            {"serve-epoll", serve<Wait::in_epoll>},
                            {"echo-epoll", echo<Wait::in_epoll>},
                            {"download", download},
                            {"exec", exec}});
}
