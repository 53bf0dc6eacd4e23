#include "runtime/systemd.hpp"

#include "support/fd.hpp"
#include "support/posix.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <charconv>
#include <cstddef>
#include <cstdlib>

namespace bellhop::agent::systemd {
namespace {

std::string_view variable(const char* name) {
  const char* value = ::secure_getenv(name);
  return value != nullptr ? value : "";
}

void send_state(std::string_view state, std::string_view path) {
  sockaddr_un address{};
  if (path.find_first_of("/@") != 0 || path.size() > sizeof address.sun_path) {
    throw Error(Errc::unsupported, fmt::format("NOTIFY_SOCKET is no Unix socket: {}", path));
  }
  address.sun_family = AF_UNIX;
  path.copy(address.sun_path, path.size());
  if (path[0] == '@') address.sun_path[0] = '\0';
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size());

  const Fd socket(checked(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), "notify", path));
  checked(::sendto(socket.get(), state.data(), state.size(), MSG_DONTWAIT | MSG_NOSIGNAL,
                   reinterpret_cast<const sockaddr*>(&address), size),
          "notify", path);
}

}  // namespace

int count_sockets() {
  const std::string_view text = variable("LISTEN_FDS");
  if (text.empty() || variable("LISTEN_PID") != std::to_string(::getpid())) return 0;
  std::uint16_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || end != text.end()) {
    throw Error(Errc::io, fmt::format("LISTEN_FDS is not a count: \"{}\"", text));
  }
  return count;
}

void notify(std::string_view state, const Log& log) {
  try {
    if (const std::string_view path = variable("NOTIFY_SOCKET"); !path.empty())
      send_state(state, path);
  } catch (const Error& error) {
    log(LogLevel::warning, error.message());
  }
}

}  // namespace bellhop::agent::systemd
