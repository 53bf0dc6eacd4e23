#include "rpc/server/connection_set.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <map>

namespace bellhop::rpc {
namespace {

/// It leaves most descriptors for everything else.
std::size_t max_unauthenticated() {
  constexpr rlim_t maximum = 256;
  rlimit descriptors{RLIM_INFINITY, RLIM_INFINITY};
  ::getrlimit(RLIMIT_NOFILE, &descriptors);
  return std::clamp<rlim_t>(descriptors.rlim_cur / 4, 1, maximum);
}

}  // namespace

void ConnectionSet::add(const std::shared_ptr<ServerConnection>& connection) {
  if (!connection->is_authenticated() &&
      connection->server()->stats.unauthenticated() >= max_unauthenticated()) {
    drop_one_unauthenticated();
  }
  std::erase_if(connections_, [](const auto& other) { return other.expired(); });
  connections_.push_back(connection);
}

void ConnectionSet::for_each(const std::function<void(ServerConnection&)>& action) const {
  for (const auto& weak : connections_) {
    if (const auto connection = weak.lock()) action(*connection);
  }
}

/// Drops the oldest connection of the user or VM that has the most, so that a flood displaces only
/// its own. Among equals it takes the oldest, so that a flood under many users cannot pick a
/// victim.
void ConnectionSet::drop_one_unauthenticated() const {
  struct Group {
    ServerConnection* oldest;
    std::ptrdiff_t age;
    std::size_t size = 0;
  };
  std::map<std::pair<std::optional<std::uint32_t>, std::optional<std::uint32_t>>, Group> groups;
  for_each([&](ServerConnection& connection) {
    if (!connection.is_open() || connection.is_authenticated()) return;
    const Peer& peer = *connection.peer_state()->peer;
    const Group first{&connection, -std::ssize(groups)};
    ++groups.try_emplace({peer.uid, peer.cid}, first).first->second.size;
  });

  const auto largest = std::ranges::max_element(
      groups, {}, [](const auto& group) { return std::pair(group.second.size, group.second.age); });
  if (largest == groups.end()) return;
  largest->second.oldest->abort("too many peers have yet to authenticate");
}

}  // namespace bellhop::rpc
