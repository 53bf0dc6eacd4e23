#pragma once

#include <bellhop/address.hpp>

#include <memory>
#include <utility>

namespace bellhop {

namespace transport {
class ListeningSocket;
}

class ListenOptions {
 public:
  struct Values {
    bool no_auth = false;
  };

  ListenOptions() noexcept;

  /// Lets a vsock listener serve its host without proof of a key. A vsock peer has no credentials
  /// to check, so the listener refuses to open otherwise.
  ListenOptions& no_auth(bool on = true) &;
  ListenOptions no_auth(bool on = true) && { return no_auth(on); }

  const Values& values() const { return values_; }

 private:
  Values values_;
};

/// A socket that is bound and listening, ready to be handed to a server.
///
/// A Unix socket gets mode 0600, serves root and this process's own user, and is removed with the
/// listener. A stale socket file is replaced; a live one, or any other file, is left alone. A vsock
/// listener serves the host only.
class Listener {
 public:
  explicit Listener(const Address& address, const ListenOptions& options = ListenOptions());
  Listener(Listener&&) noexcept;
  Listener& operator=(Listener&&) noexcept;
  ~Listener();

  const Address& address() const;

 private:
  friend class Server;
  std::unique_ptr<transport::ListeningSocket> socket_;
};

}  // namespace bellhop
