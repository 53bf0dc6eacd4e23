#pragma once

#include <bellhop/address.hpp>
#include <bellhop/detail/access.hpp>
#include <bellhop/keys.hpp>
#include <bellhop/server_info.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace bellhop {

namespace rpc {
class Backstage;
}

namespace transport {
class ListeningSocket;
}

/// Whose connections a Unix socket takes, beside root's.
enum class PeerAuth : std::uint8_t {
  same_uid_or_listen_gid,  ///< The server's own user, and members of `ListenOptions::gid`.
  same_uid,
  none,  ///< Anybody who can open the socket.
};

namespace detail {

struct ListenValues {
  bool no_auth = false;
  PeerAuth peer_auth = PeerAuth::same_uid_or_listen_gid;
  std::optional<std::uint32_t> mode = {};
  std::optional<std::uint32_t> gid = {};
  std::vector<PublicKey> authorized_keys = {};
  std::optional<std::string> authorized_keys_file = {};

  bool has_keys() const { return !authorized_keys.empty() || authorized_keys_file.has_value(); }
};

}  // namespace detail

class ListenOptions {
 public:
  ListenOptions() noexcept;

  /// Lets a vsock listener open without keys. A vsock peer has no credentials to check, so it
  /// refuses to otherwise. Keys that are given are required all the same.
  ListenOptions& no_auth(bool on = true) &;
  ListenOptions no_auth(bool on = true) && { return no_auth(on); }

  ListenOptions& peer_auth(PeerAuth policy) &;
  ListenOptions peer_auth(PeerAuth policy) && { return peer_auth(policy); }

  /// The permission bits of a Unix socket's file; otherwise 0600, or 0660 with a `gid`.
  ListenOptions& mode(std::uint32_t mode) &;
  ListenOptions mode(std::uint32_t mode) && { return this->mode(mode); }

  /// The group of that file.
  ListenOptions& gid(std::uint32_t gid) &;
  ListenOptions gid(std::uint32_t gid) && { return this->gid(gid); }

  /// Adds a key. With any, or with a file, every peer must prove one, root too.
  ListenOptions& authorized_key(const PublicKey& key) &;
  ListenOptions authorized_key(const PublicKey& key) && { return authorized_key(key); }

  /// A file in OpenSSH's format, which the server's executor reads at each `auth`. It grants
  /// nothing while it is missing, or another user could change it.
  ListenOptions& authorized_keys_file(const std::string& path) &;
  ListenOptions authorized_keys_file(const std::string& path) && {
    return authorized_keys_file(path);
  }

  /// Puts these in place of every key and file given so far. Throws if there is none.
  ListenOptions& only_keys(const std::vector<PublicKey>& keys) &;
  ListenOptions only_keys(const std::vector<PublicKey>& keys) && { return only_keys(keys); }

 private:
  friend struct detail::Access;
  detail::ListenValues values_;
};

/// A socket that is bound and listening, ready to be handed to a server.
///
/// A Unix socket's file is removed with the listener. A stale one is replaced; a live one, or any
/// other file, is left alone. A vsock listener serves the host only.
class Listener {
 public:
  explicit Listener(const Address& address, const ListenOptions& options = ListenOptions());

  /// Takes over a Unix or vsock socket that already listens, such as one from systemd, and throws
  /// `unsupported` for any other. Either way it owns `descriptor`. It leaves the file as it is.
  static Listener adopt(int descriptor, const ListenOptions& options = ListenOptions());

  Listener(Listener&&) noexcept;
  Listener& operator=(Listener&&) noexcept;
  ~Listener();

  const Address& address() const;
  ListenerInfo info() const;

 private:
  friend class Server;
  friend class rpc::Backstage;
  explicit Listener(std::unique_ptr<transport::ListeningSocket> socket);

  std::unique_ptr<transport::ListeningSocket> socket_;
};

}  // namespace bellhop
