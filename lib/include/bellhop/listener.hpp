#pragma once

#include <bellhop/address.hpp>
#include <bellhop/detail/options.hpp>
#include <bellhop/keys.hpp>
#include <bellhop/server_info.hpp>

#include <boost/describe/enum.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace bellhop {

namespace transport {
class ListeningSocket;
}

/// Which users may connect to a Unix socket, beside root.
enum class PeerAuth : std::uint8_t {
  same_uid_or_listen_gid,  ///< The server's own user, and members of `ListenOptions::gid`.
  same_uid,
  none,  ///< Anybody who can open the socket.
};
BOOST_DESCRIBE_ENUM(PeerAuth, same_uid_or_listen_gid, same_uid, none)

namespace detail {

struct ListenValues {
  bool no_auth = false;
  bool holds_port = false;
  PeerAuth peer_auth = PeerAuth::same_uid_or_listen_gid;
  std::optional<std::uint32_t> mode = {};
  std::optional<std::uint32_t> gid = {};
  std::vector<PublicKey> authorized_keys = {};
  std::optional<std::string> authorized_keys_file = {};

  bool has_keys() const { return !authorized_keys.empty() || authorized_keys_file.has_value(); }
};

}  // namespace detail

/// Who may call a listener.
class ListenOptions : public detail::Options<detail::ListenValues> {
 public:
  ListenOptions() = default;

  /// Lets a vsock listener open without keys. A vsock peer has no credentials to check, so it
  /// refuses to otherwise. Keys that are given are still required.
  BELLHOP_SETTER(ListenOptions, no_auth(bool on = true), values_.no_auth = on)

  BELLHOP_SETTER(ListenOptions, peer_auth(PeerAuth policy), values_.peer_auth = policy)

  /// The permission bits of a Unix socket's file. The default is 0600, or 0660 with a `gid`.
  BELLHOP_SETTER(ListenOptions, mode(std::uint32_t bits), set_mode(bits))

  /// The group of that file.
  BELLHOP_SETTER(ListenOptions, gid(std::uint32_t group), values_.gid = group)

  /// Adds a key. With any key, or with a file of keys, every peer must prove one, even root.
  BELLHOP_SETTER(ListenOptions, authorized_key(const PublicKey& key),
                 values_.authorized_keys.push_back(key))

  /// A file in OpenSSH's format, which the server's executor reads at each `auth`. It admits nobody
  /// while it is missing, or another user could change it.
  BELLHOP_SETTER(ListenOptions, authorized_keys_file(const std::string& path), set_file(path))

  /// Replaces every key and file given so far. Throws if `keys` is empty.
  BELLHOP_SETTER(ListenOptions, only_keys(const std::vector<PublicKey>& keys),
                 detail::require(!keys.empty(), "the list of keys is empty"),
                 values_.authorized_keys = keys, values_.authorized_keys_file.reset())

  /// States that the program listens before any other user's runs, and never stops. `info` then has
  /// no warning that another user could take a vsock port above 1023.
  BELLHOP_SETTER(ListenOptions, holds_port(bool on = true), values_.holds_port = on)

 private:
  void set_mode(std::uint32_t bits);
  void set_file(const std::string& path);
};

/// Describes a listener to the program that follows an `execve`, so that it can go on listening.
/// Its JSON form is stable across releases.
struct InheritedListener {
  int descriptor = -1;
  bool socket_activation = false;  ///< It was adopted, and not bound by this process.
  bool owns_file = false;          ///< The socket's file is to be removed with the listener.
};
BOOST_DESCRIBE_STRUCT(InheritedListener, (), (descriptor, socket_activation, owns_file))

/// A socket that is bound and listening, ready to be handed to a server.
///
/// A Unix socket's file is removed with the listener. A stale socket at its path is replaced; a
/// live one, or any other file, is left alone. A vsock listener serves only the host.
class Listener {
 public:
  explicit Listener(const Address& address, const ListenOptions& options = ListenOptions());

  /// Takes over a Unix or vsock socket that already listens, such as one from systemd, and throws
  /// `unsupported` for any other. Either way it owns `descriptor`. It leaves the file as it is.
  static Listener adopt(int descriptor, const ListenOptions& options = ListenOptions());

  /// Takes over the listener that `for_exec` described before an `execve`.
  static Listener inherit(const InheritedListener& inherited,
                          const ListenOptions& options = ListenOptions());

  /// Throws if the address and the options could never make a listener. It opens nothing. If keys
  /// are needed, the error's `field` is "no_auth".
  static void check(const Address& address, const ListenOptions& options);

  Listener(Listener&&) noexcept;
  Listener& operator=(Listener&&) noexcept;
  ~Listener();

  const Address& address() const;
  ListenerInfo info() const;

  /// The descriptor stays this object's. Clear its close-on-exec flag before the `execve`.
  InheritedListener for_exec() const;

  // For the library's own use.
  explicit Listener(std::unique_ptr<transport::ListeningSocket> socket);
  std::unique_ptr<transport::ListeningSocket> release() &&;

 private:
  std::unique_ptr<transport::ListeningSocket> socket_;
};

}  // namespace bellhop
