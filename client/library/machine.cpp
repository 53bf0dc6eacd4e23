#include "methods/machine.hpp"

#include "library/needs_feature.hpp"
#include "library/shared_deadline.hpp"
#include "os/posix.hpp"
#include "support/encoding.hpp"
#include "support/retry.hpp"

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
asio::awaitable<void> ensure_connected(const Agent& agent, const SharedDeadline& deadline) try {
  const auto attempt = [&]() -> asio::awaitable<void> {
    co_await agent.connect(deadline.next_call());
    co_await agent.ping(deadline.next_call());
  };
  // A connection from before the snapshot is dead, though that may not have shown yet.
  const ShouldRetry once_if_stale = [is_first = true](const Error& error) mutable {
    return std::exchange(is_first, false) && error.errc() == Errc::disconnected;
  };
  co_await retry(attempt, once_if_stale, Backoff({}, {}));
} catch (const Error& error) {
  throw error.with_delivery(Delivery::not_sent);
}

asio::awaitable<void> send_restored(Agent agent, methods::RestoredParams params,
                                    std::optional<Duration> deadline) {
  const SharedDeadline shared_deadline(deadline);
  co_await ensure_connected(agent, shared_deadline);
  params.entropy = fresh_entropy();
  params.time_ns =
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  auto restoring = agent.call(methods::machine_restored, params, shared_deadline.next_call());
  if (!params.ip && !params.gateway && !params.dns && !params.mac)
    co_return co_await std::move(restoring);
  co_await needing_feature(agent, methods::network_feature, "a clone's network",
                           std::move(restoring));
}

}  // namespace

asio::awaitable<void> Agent::restored(const Clone& clone, const CallOptions& options) const {
  return send_restored(*this, clone.values(), options.values().deadline);
}

asio::awaitable<FreezeReport> Agent::freeze(std::optional<std::chrono::milliseconds> timeout,
                                            CallOptions options) const {
  const Duration limit =
      std::clamp<Duration>(timeout.value_or(methods::default_freeze_timeout), {}, max_wait_time);
  // The agent gives up at the timeout too, and then has a moment to say so.
  if (!options.values().deadline) options.deadline(limit + std::chrono::seconds(5));
  const methods::FreezeParams params{limit.count()};
  return call(methods::machine_freeze, params, std::move(options));
}

asio::awaitable<ThawReport> Agent::thaw(CallOptions options) const {
  return call(methods::machine_thaw, std::move(options));
}

asio::awaitable<void> Agent::shutdown_machine(std::optional<std::chrono::milliseconds> grace,
                                              CallOptions options) const {
  methods::ShutdownParams params;
  if (grace) params.grace_ms = std::max(*grace, Duration::zero()).count();
  return call(methods::machine_shutdown, params, std::move(options));
}

}  // namespace bellhop
