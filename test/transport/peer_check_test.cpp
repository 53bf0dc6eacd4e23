#include "transport/peer_check.hpp"

#include "harness/check.hpp"

namespace bellhop::test {
namespace {

/// The rule that lets a peer call a server of uid 1000, or else the code of its refusal. Its
/// group is 50, and it is in 60 and 70 too.
std::string verdict_on(std::string transport, std::optional<std::uint32_t> uid,
                       std::optional<std::uint32_t> cid,
                       const ListenOptions& rules = ListenOptions()) {
  transport::Credentials caller{Peer{std::move(transport), uid, 50, {}, cid, {}}, {60, 70}};
  const std::optional<Error> refusal = transport::check_peer(caller, rules.values(), 1000);
  return refusal ? refusal->name() : caller.peer.allowed_by;
}

TEST_CASE("a Unix socket serves root and the server's own user") {
  CHECK(verdict_on("unix", 0, {}) == "root");
  CHECK(verdict_on("unix", 1000, {}) == "same-uid");
  CHECK(verdict_on("unix", 1001, {}) == "unauthenticated");
  CHECK(verdict_on("unix", {}, {}) == "unauthenticated");
}

TEST_CASE("the policy for peers decides whether the socket's group counts") {
  const auto verdict = [](PeerAuth policy, std::uint32_t gid, std::uint32_t uid = 1001) {
    return verdict_on("unix", uid, {}, ListenOptions().peer_auth(policy).gid(gid));
  };
  CHECK(verdict(PeerAuth::same_uid_or_listen_gid, 50) == "listen-gid");
  CHECK(verdict(PeerAuth::same_uid_or_listen_gid, 70) == "listen-gid");
  CHECK(verdict(PeerAuth::same_uid_or_listen_gid, 80) == "unauthenticated");
  CHECK(verdict(PeerAuth::same_uid, 50) == "unauthenticated");
  CHECK(verdict(PeerAuth::same_uid, 50, 1000) == "same-uid");
  CHECK(verdict(PeerAuth::none, 80) == "none");
  CHECK(verdict(PeerAuth::none, 80, 0) == "root");
}

TEST_CASE("vsock serves the host only") {
  CHECK(verdict_on("vsock", {}, 2) == "none");
  CHECK(verdict_on("vsock", {}, 1) == "unauthenticated");
  CHECK(verdict_on("vsock", {}, 1, ListenOptions().peer_auth(PeerAuth::none)) == "unauthenticated");
  CHECK(verdict_on("vsock", {}, 3) == "unauthenticated");
  CHECK(verdict_on("vsock", {}, {}) == "unauthenticated");
}

}  // namespace
}  // namespace bellhop::test
