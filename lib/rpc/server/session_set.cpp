#include "rpc/server/session_set.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <map>

namespace bellhop::rpc {
namespace {

/// They must leave descriptors for everybody else.
std::size_t places_for_strangers() {
  constexpr rlim_t maximum = 256;
  rlimit descriptors{RLIM_INFINITY, RLIM_INFINITY};
  ::getrlimit(RLIMIT_NOFILE, &descriptors);
  return std::clamp<rlim_t>(descriptors.rlim_cur / 4, 1, maximum);
}

}  // namespace

void SessionSet::add(const std::shared_ptr<ServerSession>& session) {
  if (session->is_stranger() && session->dispatcher()->strangers() >= places_for_strangers()) {
    drop_a_stranger();
  }
  std::erase_if(sessions_, [](const auto& other) { return other.expired(); });
  sessions_.push_back(session);
}

void SessionSet::for_each(const std::function<void(ServerSession& session)>& action) const {
  for (const auto& weak : sessions_) {
    if (const auto session = weak.lock()) action(*session);
  }
}

/// The oldest of the user or the VM that has the most, so that a flood pushes out only its own.
/// Among equals it is the oldest again, so that a flood under many names cannot pick its victim.
void SessionSet::drop_a_stranger() const {
  struct Crowd {
    ServerSession* oldest;
    std::ptrdiff_t seniority;
    std::size_t size = 0;
  };
  std::map<std::pair<std::optional<std::uint32_t>, std::optional<std::uint32_t>>, Crowd> crowds;
  for_each([&](ServerSession& session) {
    if (!session.is_open() || !session.is_stranger()) return;
    const Peer& peer = *session.peer();
    const Crowd first{&session, -std::ssize(crowds)};
    ++crowds.try_emplace({peer.uid, peer.cid}, first).first->second.size;
  });
  const auto largest = std::ranges::max_element(crowds, {}, [](const auto& crowd) {
    return std::pair(crowd.second.size, crowd.second.seniority);
  });
  if (largest == crowds.end()) return;
  largest->second.oldest->break_off("too many peers have yet to authenticate");
}

}  // namespace bellhop::rpc
