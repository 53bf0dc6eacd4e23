#include "transport/admission.hpp"

#include "harness/check.hpp"

namespace bellhop::test {
namespace {

/// The rule that lets a peer call a server of uid 1000, or else the code of its refusal.
std::string verdict_on(std::string transport, std::optional<std::uint32_t> uid,
                       std::optional<std::uint32_t> cid) {
  Peer peer{std::move(transport), uid, {}, {}, cid, {}};
  const std::optional<Error> refusal = transport::judge_peer(peer, 1000);
  return refusal ? refusal->name() : peer.allowed_by;
}

TEST_CASE("a Unix socket serves root and the server's own user") {
  CHECK(verdict_on("unix", 0, {}) == "root");
  CHECK(verdict_on("unix", 1000, {}) == "same-uid");
  CHECK(verdict_on("unix", 1001, {}) == "unauthenticated");
  CHECK(verdict_on("unix", {}, {}) == "unauthenticated");
}

TEST_CASE("vsock serves the host only") {
  CHECK(verdict_on("vsock", {}, 2) == "none");
  CHECK(verdict_on("vsock", {}, 1) == "unauthenticated");
  CHECK(verdict_on("vsock", {}, 3) == "unauthenticated");
  CHECK(verdict_on("vsock", {}, {}) == "unauthenticated");
}

}  // namespace
}  // namespace bellhop::test
