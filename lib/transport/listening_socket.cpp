#include "transport/listening_socket.hpp"

#include "support/posix.hpp"
#include "transport/endpoint.hpp"

namespace bellhop {
namespace transport {
namespace {

std::optional<struct stat> look_at(const std::string& path) {
  struct stat file{};
  if (::lstat(path.c_str(), &file) < 0) return std::nullopt;
  return file;
}

void check_can_listen(const Address& address, const ListenOptions::Values& options) {
  if (address.kind() == Address::Kind::firecracker || address.cid()) {
    throw Error(Errc::invalid_params,
                fmt::format("{} is an address to dial; a guest listens on vsock:{}", address.str(),
                            address.port()));
  }
  if (address.kind() == Address::Kind::vsock && !options.no_auth) {
    throw Error(
        Errc::invalid_params,
        fmt::format("{} would serve its host without a key, so it needs no-auth", address.str()));
  }
}

void remove_stale_socket(const Address& address, const Endpoint& endpoint) {
  const std::string& path = address.path();
  const auto file = look_at(path);
  if (!file) return;
  if (!S_ISSOCK(file->st_mode)) {
    throw Error(Errc::already_exists, fmt::format("{} exists and is not a socket", path));
  }
  const Fd probe = endpoint.open_socket();
  if (::connect(probe.get(), endpoint.data(), endpoint.size()) == 0 || errno == EAGAIN) {
    throw Error(Errc::already_exists, fmt::format("another server is listening on {}", path));
  }
  if (errno != ECONNREFUSED) throw_errno("probe", path);
  checked(::unlink(path.c_str()), "remove the stale socket", path);
}

}  // namespace

ListeningSocket::ListeningSocket(Address address, const ListenOptions::Values& options)
    : address_(std::move(address)) {
  check_can_listen(address_, options);
  const Endpoint endpoint(address_);
  const bool has_file = address_.kind() == Address::Kind::unix_socket;
  fd_ = endpoint.open_socket();
  if (has_file) {
    remove_stale_socket(address_, endpoint);
    // Linux gives the file the socket's mode, so there is no moment at which it is open to all.
    checked(::fchmod(fd_.get(), 0600), "set the mode of", address_.str());
  }
  checked(::bind(fd_.get(), endpoint.data(), endpoint.size()), "bind", address_.str());
  if (has_file) file_ = look_at(address_.path());
  checked(::listen(fd_.get(), SOMAXCONN), "listen on", address_.str());
}

ListeningSocket::~ListeningSocket() {
  if (!file_) return;
  const auto now = look_at(address_.path());  // A successor may have taken the name.
  if (now && now->st_dev == file_->st_dev && now->st_ino == file_->st_ino) {
    ::unlink(address_.path().c_str());
  }
}

}  // namespace transport

ListenOptions::ListenOptions() noexcept = default;

ListenOptions& ListenOptions::no_auth(bool on) & {
  values_.no_auth = on;
  return *this;
}

Listener::Listener(const Address& address, const ListenOptions& options)
    : socket_(std::make_unique<transport::ListeningSocket>(address, options.values())) {}
Listener::Listener(Listener&&) noexcept = default;
Listener& Listener::operator=(Listener&&) noexcept = default;
Listener::~Listener() = default;

const Address& Listener::address() const { return socket_->address(); }

}  // namespace bellhop
