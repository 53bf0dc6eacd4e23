#include "support/access.hpp"
#include "transport/listening_socket.hpp"

#include <bellhop/error.hpp>

#include <fmt/format.h>

#include <filesystem>

namespace bellhop {

ListenOptions::ListenOptions() noexcept = default;

ListenOptions& ListenOptions::no_auth(bool on) & {
  values_.no_auth = on;
  return *this;
}

ListenOptions& ListenOptions::peer_auth(PeerAuth policy) & {
  values_.peer_auth = policy;
  return *this;
}

ListenOptions& ListenOptions::mode(std::uint32_t mode) & {
  if (mode > 0777) {
    throw Error(Errc::invalid_params,
                fmt::format("a socket's mode is at most 0777, not {:#o}", mode));
  }
  values_.mode = mode;
  return *this;
}

ListenOptions& ListenOptions::gid(std::uint32_t gid) & {
  values_.gid = gid;
  return *this;
}

ListenOptions& ListenOptions::authorized_key(const PublicKey& key) & {
  values_.authorized_keys.push_back(key);
  return *this;
}

ListenOptions& ListenOptions::authorized_keys_file(const std::string& path) & {
  if (path.empty()) throw Error(Errc::invalid_params, "the key file's path is empty");
  values_.authorized_keys_file = std::filesystem::absolute(path);
  return *this;
}

ListenOptions& ListenOptions::only_keys(const std::vector<PublicKey>& keys) & {
  if (keys.empty()) throw Error(Errc::invalid_params, "the list of keys is empty");
  values_.authorized_keys = keys;
  values_.authorized_keys_file.reset();
  return *this;
}

Listener::Listener(const Address& address, const ListenOptions& options)
    : socket_(std::make_unique<transport::ListeningSocket>(address, values_of(options))) {}

Listener Listener::adopt(int descriptor, const ListenOptions& options) {
  return Listener(std::make_unique<transport::ListeningSocket>(Fd(descriptor), values_of(options)));
}

Listener::Listener(std::unique_ptr<transport::ListeningSocket> socket)
    : socket_(std::move(socket)) {}
Listener::Listener(Listener&&) noexcept = default;
Listener& Listener::operator=(Listener&&) noexcept = default;
Listener::~Listener() = default;

const Address& Listener::address() const { return socket_->address(); }
ListenerInfo Listener::info() const { return socket_->info(); }

}  // namespace bellhop
