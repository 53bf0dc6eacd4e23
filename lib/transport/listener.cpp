#include "transport/listening_socket.hpp"

#include <bellhop/error.hpp>

#include <fmt/format.h>

#include <filesystem>

namespace bellhop {

void ListenOptions::set_mode(std::uint32_t bits) {
  if (bits > 0777) {
    throw Error(Errc::invalid_params,
                fmt::format("a socket's mode is at most 0777, not {:#o}", bits));
  }
  values_.mode = bits;
}

void ListenOptions::set_file(const std::string& path) {
  detail::require(!path.empty(), "the key file's path is empty");
  values_.authorized_keys_file = std::filesystem::absolute(path);
}

Listener::Listener(const Address& address, const ListenOptions& options)
    : socket_(std::make_unique<transport::ListeningSocket>(address, options.values())) {}

Listener Listener::adopt(int descriptor, const ListenOptions& options) {
  return Listener(std::make_unique<transport::ListeningSocket>(Fd(descriptor), options.values()));
}

Listener Listener::inherit(const InheritedListener& inherited, const ListenOptions& options) {
  return Listener(std::make_unique<transport::ListeningSocket>(inherited, options.values()));
}

void Listener::check(const Address& address, const ListenOptions& options) {
  transport::check_can_listen(address, options.values());
}

Listener::Listener(std::unique_ptr<transport::ListeningSocket> socket)
    : socket_(std::move(socket)) {}
Listener::Listener(Listener&&) noexcept = default;
Listener& Listener::operator=(Listener&&) noexcept = default;
Listener::~Listener() = default;

const Address& Listener::address() const { return socket_->address(); }

ListenerInfo Listener::info() const { return socket_->info(); }

InheritedListener Listener::for_exec() const { return socket_->for_exec(); }

std::unique_ptr<transport::ListeningSocket> Listener::release() && { return std::move(socket_); }

}  // namespace bellhop
