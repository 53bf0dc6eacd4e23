#pragma once

#include <bellhop/bytes.hpp>
#include <bellhop/namespaces.hpp>

#include <boost/describe/class.hpp>
#include <boost/json/value.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bellhop {

/// What a server says of itself in `hello`.
struct ServerInfo {
  std::string name;
  std::string version;
  std::vector<std::string> methods;
  std::vector<std::string> features;
  json::object limits;
  std::optional<std::string> instance = {};  ///< See `Server::set_instance`.
  std::vector<std::string> streams = {};     ///< Those of `methods` that stream.
};
BOOST_DESCRIBE_STRUCT(ServerInfo, (), (name, version, methods, features, limits, instance, streams))

/// A listener as it stands.
struct ListenerInfo {
  Bytes address;
  bool socket_activation = false;     ///< Whether it was adopted.
  std::optional<std::uint32_t> mode;  ///< Of a Unix socket's file.
  std::optional<std::uint32_t> gid;   ///< As `ListenOptions::gid` gave it.
  std::string peer_auth;              ///< "same-uid-or-listen-gid", "same-uid" or "none".
  bool key_required = false;
  std::vector<std::string> warnings;  ///< What lets in more, or fewer, than may be meant.
};
BOOST_DESCRIBE_STRUCT(ListenerInfo, (),
                      (address, socket_activation, mode, gid, peer_auth, key_required, warnings))

/// A server's counts of connections, calls and errors.
struct ServerCounters {
  std::uint64_t connections = 0;
  std::uint64_t calls_in_flight = 0;
  std::uint64_t calls_total = 0;
  std::uint64_t errors_total = 0;
};
BOOST_DESCRIBE_STRUCT(ServerCounters, (), (connections, calls_in_flight, calls_total, errors_total))

}  // namespace bellhop
