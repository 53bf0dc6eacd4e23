#include "methods/update.hpp"

#include "library/shared_deadline.hpp"
#include "support/access.hpp"
#include "support/sha256.hpp"

#include <bellhop/agent.hpp>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/this_coro.hpp>

namespace bellhop {
namespace {

Error after_acceptance(const Error& error) {
  return Error(error.errc(), "the update was accepted, and then: " + error.message())
      .with_delivery(Delivery::unknown);
}

/// The old agent says `busy` until it hangs up, which other calls can put off for seconds.
asio::awaitable<VersionReport> wait_for_new_agent(const Agent& agent,
                                                  const SharedDeadline& shared_deadline) {
  using namespace std::chrono_literals;
  const SharedDeadline patience(30s);
  asio::steady_timer pause(co_await asio::this_coro::executor);
  for (Duration wait = 1ms;; wait = std::min(2 * wait, Duration(100))) {
    try {
      co_await agent.connect(shared_deadline.next_call());
      co_return co_await agent.version(shared_deadline.next_call());
    } catch (const Error& error) {
      const bool is_old = error.errc() == Errc::busy || error.errc() == Errc::disconnected ||
                          error.errc() == Errc::stopped;
      if (!is_old || patience.has_run_out()) throw after_acceptance(error);
    }
    pause.expires_after(wait);
    const auto [cancelled] = co_await pause.async_wait(asio::as_tuple(asio::use_awaitable));
    if (cancelled) throw after_acceptance(Error(Errc::cancelled, "the wait was cancelled"));
  }
}

asio::awaitable<VersionReport> replace_agent(Agent agent, std::string binary, Duration deadline) {
  const SharedDeadline shared_deadline(deadline);
  Sha256 hash;
  hash.add(binary);
  const methods::UpdateParams request{binary.size(), hash.finish()};

  ClientStream stream = co_await agent.open("update", request, shared_deadline.next_call());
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
                       values_of(options).deadline.value_or(methods::update_deadline));
}

}  // namespace bellhop
