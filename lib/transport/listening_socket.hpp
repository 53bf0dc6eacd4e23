#pragma once

#include "auth/authorized_keys.hpp"
#include "transport/socket_file.hpp"

#include <bellhop/listener.hpp>

namespace bellhop::transport {

/// The implementation of a `Listener`: the socket, and the rules for its peers.
class ListeningSocket {
 public:
  using Keys = std::shared_ptr<const auth::AuthorizedKeys>;

  ListeningSocket(Address address, detail::ListenValues options);
  ListeningSocket(Fd inherited, detail::ListenValues options);
  ListeningSocket(const InheritedListener& inherited, detail::ListenValues options);

  const Address& address() const { return address_; }
  const detail::ListenValues& options() const { return options_; }
  Fd take_descriptor() { return std::move(fd_); }
  void give_back(Fd descriptor) { fd_ = std::move(descriptor); }

  /// It stays this object's, which `execve` does not destroy.
  InheritedListener for_exec() const {
    return {fd_.get(), inherited_, file_ && file_->is_still_ours()};
  }

  /// Null if it asks for none.
  const Keys& keys() const { return keys_; }
  void replace_keys(Keys keys) { keys_ = std::move(keys); }

  ListenerInfo info() const;

 private:
  std::vector<std::string> warnings(std::optional<std::uint32_t> mode) const;

  Address address_;
  detail::ListenValues options_;
  Keys keys_;
  bool inherited_ = false;
  Fd fd_;
  std::optional<SocketFile> file_;
};

/// Null if the options ask for no key.
ListeningSocket::Keys keys_from(const detail::ListenValues& options);

/// Throws if a listener could not open there, whatever the state of the machine.
void check_can_listen(const Address& address, const detail::ListenValues& options);

}  // namespace bellhop::transport
