#pragma once

#include "rpc/server/server_connection.hpp"

#include <functional>
#include <memory>
#include <vector>

namespace bellhop::rpc {

/// A server's connections.
///
/// Unauthenticated peers have a limit of their own. At that limit a new one displaces an older one,
/// so an attacker cannot keep others out by holding connections open.
class ConnectionSet {
 public:
  /// Call it before the connection starts.
  void add(const std::shared_ptr<ServerConnection>& connection);

  void for_each(const std::function<void(ServerConnection& connection)>& action) const;

 private:
  void drop_one_unauthenticated() const;

  std::vector<std::weak_ptr<ServerConnection>> connections_;  // The oldest first.
};

}  // namespace bellhop::rpc
