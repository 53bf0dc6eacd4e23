#include "methods/machine.hpp"

#include "library/shared_deadline.hpp"
#include "os/posix.hpp"
#include "support/access.hpp"
#include "support/encoding.hpp"
#include "support/suspend.hpp"

#include <bellhop/agent.hpp>

#include <unistd.h>

namespace bellhop {
namespace {

std::string fresh_entropy() {
  std::string bytes(2 * methods::min_entropy_bytes, '\0');
  checked(::getentropy(bytes.data(), bytes.size()), "draw entropy");
  return to_base64(bytes);
}

/// Makes sure of a live connection, so that the time is not read and then left waiting for one.
asio::awaitable<void> reach(const Agent& agent, const SharedDeadline& shared_deadline) {
  for (bool may_be_stale = true;; may_be_stale = false) {
    try {
      co_await agent.connect(shared_deadline.next_call());
      co_return co_await agent.ping(shared_deadline.next_call());
    } catch (const Error& error) {
      // A connection from before the snapshot is dead, though that may not have shown yet.
      if (!may_be_stale || error.errc() != Errc::disconnected) {
        throw error.with_delivery(Delivery::not_sent);
      }
    }
  }
}

asio::awaitable<void> send_restored(Agent agent, methods::RestoredParams params,
                                    std::optional<Duration> deadline) {
  const SharedDeadline shared_deadline(deadline);
  co_await reach(agent, shared_deadline);
  params.entropy = fresh_entropy();
  params.time_ns =
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  co_await agent.call("machine.restored", params, shared_deadline.next_call());
}

}  // namespace

Clone::Clone() noexcept = default;

Clone& Clone::hostname(std::string name) & {
  params_.hostname = std::move(name);
  return *this;
}

Clone& Clone::instance(std::string name) & {
  params_.instance = std::move(name);
  return *this;
}

Clone& Clone::authorized_key(const PublicKey& key) & {
  if (!params_.authorized_keys) params_.authorized_keys.emplace();
  params_.authorized_keys->push_back(key.word());
  return *this;
}

asio::awaitable<void> Agent::restored(const Clone& clone, const CallOptions& options) const {
  return send_restored(*this, params_of(clone), values_of(options).deadline);
}

asio::awaitable<void> Agent::shutdown_machine(std::optional<std::chrono::milliseconds> grace,
                                              CallOptions options) const {
  methods::ShutdownParams params;
  if (grace) params.grace_ms = std::max(*grace, Duration::zero()).count();
  return drop_result(call("machine.shutdown", params, std::move(options)));
}

}  // namespace bellhop
