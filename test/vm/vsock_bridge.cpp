// Usage: vsock-bridge PORT PATH
//
// Joins one caller of a vsock port to a Unix socket. It is for the inside of a test's guest only.
#include "os/endpoint.hpp"
#include "os/posix.hpp"

#include <fcntl.h>

#include <array>
#include <iostream>
#include <thread>

namespace {

using bellhop::checked;
using bellhop::Endpoint;
using bellhop::Fd;

Fd open_blocking(const Endpoint& endpoint) {
  Fd socket = endpoint.open_socket();
  checked(::fcntl(socket.get(), F_SETFL, 0), "make a socket block");
  return socket;
}

[[noreturn]] void copy_to_the_end(int from, int to) {
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = ::read(from, buffer.data(), buffer.size())) > 0;) {
    bellhop::write_all(to, {buffer.data(), static_cast<std::size_t>(count)}, "a socket");
  }
  std::_Exit(0);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  const Endpoint port(std::string("vsock:") + argv[1]);
  const Fd listener = open_blocking(port);
  checked(::bind(listener.get(), port.data(), port.size()), "bind");
  checked(::listen(listener.get(), 1), "listen");
  std::cout << "listening\n" << std::flush;

  const Fd caller(checked(::accept(listener.get(), nullptr, nullptr), "accept"));
  const Endpoint path(argv[2]);
  const Fd server = open_blocking(path);
  checked(::connect(server.get(), path.data(), path.size()), "connect");
  std::thread(copy_to_the_end, server.get(), caller.get()).detach();
  copy_to_the_end(caller.get(), server.get());
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
