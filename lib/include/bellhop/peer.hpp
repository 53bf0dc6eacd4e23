#pragma once

#include <boost/describe/class.hpp>

#include <cstdint>
#include <optional>
#include <string>

namespace bellhop {

/// Who is at the other end of a connection, as the kernel tells it.
struct Peer {
  std::string transport;  ///< "unix" or "vsock".
  std::optional<std::uint32_t> uid;
  std::optional<std::uint32_t> gid;
  std::optional<std::int32_t> pid;
  std::optional<std::uint32_t> cid;
  std::string allowed_by;  ///< The rule that let it in: "root", "same-uid" or "none".
};
BOOST_DESCRIBE_STRUCT(Peer, (), (transport, uid, gid, pid, cid, allowed_by))

}  // namespace bellhop
