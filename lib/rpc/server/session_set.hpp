#pragma once

#include "rpc/server/server_session.hpp"

#include <functional>
#include <memory>
#include <vector>

namespace bellhop::rpc {

/// A server's connections.
///
/// Strangers, who have yet to prove a key, have places of their own. A newcomer always gets one, at
/// the cost of another stranger, so holding them all keeps nobody out.
class SessionSet {
 public:
  /// Call it before the session starts.
  void add(const std::shared_ptr<ServerSession>& session);

  void for_each(const std::function<void(ServerSession& session)>& action) const;

 private:
  void drop_a_stranger() const;

  std::vector<std::weak_ptr<ServerSession>> sessions_;  // The oldest first.
};

}  // namespace bellhop::rpc
