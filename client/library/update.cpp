#include "methods/update.hpp"

#include "library/shared_deadline.hpp"
#include "support/retry.hpp"
#include "support/sha256.hpp"

#include <bellhop/agent.hpp>

namespace bellhop {
namespace {

/// The old agent says `busy` until it hangs up, which other calls can delay for seconds.
asio::awaitable<VersionReport> wait_for_new_agent(const Agent& agent,
                                                  const SharedDeadline& deadline) try {
  const auto attempt = [&]() -> asio::awaitable<VersionReport> {
    co_await agent.connect(deadline.next_call());
    co_return co_await agent.version(deadline.next_call());
  };
  const SharedDeadline limit(std::chrono::seconds(30));
  const ShouldRetry is_old_agent = [&](const Error& error) {
    const Errc code = error.errc();
    return (code == Errc::busy || code == Errc::disconnected || code == Errc::stopped) &&
           !limit.has_run_out();
  };
  co_return co_await retry(attempt, is_old_agent, Backoff(Duration(1), Duration(100)));
} catch (const Error& error) {
  throw Error(error.errc(), "the update was accepted, and then: " + error.message())
      .with_delivery(Delivery::unknown);
}

asio::awaitable<VersionReport> replace_agent(Agent agent, std::string binary, Duration deadline) {
  const SharedDeadline shared_deadline(deadline);
  Sha256 hash;
  hash.add(binary);
  const methods::UpdateParams request{binary.size(), hash.finish()};

  auto stream = co_await agent.open(methods::update, request, shared_deadline.next_call());
  co_await stream.write("data", std::move(binary));
  stream.end();
  co_await stream.wait();

  VersionReport report = co_await wait_for_new_agent(agent, shared_deadline);
  if (!report.build_fingerprint) {
    throw Error(Errc::io, "the update was accepted, but the agent cannot tell which binary it is")
        .with_delivery(Delivery::unknown);
  }
  if (report.build_fingerprint != request.sha256) {
    throw Error(Errc::io,
                "the update was accepted, but another binary answers: see the agent's log")
        .with_delivery(Delivery::answered);
  }
  co_return report;
}

}  // namespace

asio::awaitable<VersionReport> Agent::update(std::string binary, const CallOptions& options) const {
  return replace_agent(*this, std::move(binary),
                       options.values().deadline.value_or(methods::update_deadline));
}

}  // namespace bellhop
