#pragma once

#include <boost/describe/class.hpp>

#include <cstdint>
#include <optional>
#include <string>

namespace bellhop {

/// Who is at the other end of a connection, as the kernel tells it and its key proves it.
struct Peer {
  std::string transport;  ///< "unix", "vsock", "stream" for any other `Transport`, or "local".
  std::optional<std::uint32_t> uid;
  std::optional<std::uint32_t> gid;
  std::optional<std::int32_t> pid;
  std::optional<std::uint32_t> cid;

  /// The rule that let it in: "root", "same-uid", "listen-gid", "none" or, once proved, "key".
  std::string allowed_by;
  std::optional<std::string> key_fingerprint = {};  ///< As `PublicKey::fingerprint` gives it.
};
BOOST_DESCRIBE_STRUCT(Peer, (), (transport, uid, gid, pid, cid, allowed_by, key_fingerprint))

}  // namespace bellhop
