#include "library/reconnect_policy.hpp"

#include <fmt/format.h>

namespace bellhop {
namespace {

/// Well over the grace that an agent gives its calls before an update.
constexpr std::chrono::seconds max_stopping_time(10);

/// An agent that has kept a call open for this long was serving, and not stopping for good.
constexpr std::chrono::seconds min_serving_time(1);

constexpr int max_losses_in_a_row = 20;

bool means_agent_is_stopping(const Error& error) {
  // A `busy` at one of the agent's limits asks for a retry, and that of a stopping agent does not.
  return error.errc() == Errc::stopped ||
         (error.errc() == Errc::busy && error.delivery() == Delivery::answered &&
          !error.asks_for_retry());
}

}  // namespace

asio::awaitable<void> ReconnectPolicy::connect(const Client& client, CallOptions options) {
  if (losses_in_a_row_ > 0 || stop_) co_await backoff_.pause();
  // An agent that is being updated keeps listening, so after a stop, the call's own dial is enough.
  if (!stop_) co_await client.connect(std::move(options));
  attempt_start_ = Clock::now();
}

void ReconnectPolicy::check(const Error& error, Time now) {
  const bool lasted = now - std::exchange(attempt_start_, now) >= min_serving_time;
  if (lasted && error.errc() != Errc::unreachable) stop_.reset();

  if (means_agent_is_stopping(error)) {
    if (!stop_) stop_ = {error, now + max_stopping_time};
    if (now >= stop_->limit) throw Error(stop_->error);
    return;
  }
  if (stop_ && error.errc() == Errc::unreachable) throw Error(stop_->error);
  if (error.errc() != Errc::disconnected && error.errc() != Errc::unreachable) throw Error(error);

  const bool follows_another = now - std::exchange(last_loss_, now) < std::chrono::seconds(1);
  losses_in_a_row_ = follows_another ? losses_in_a_row_ + 1 : 1;
  if (losses_in_a_row_ < max_losses_in_a_row) return;
  throw Error(error.errc(), fmt::format("{}, {} times in a row", error.message(), losses_in_a_row_))
      .with_delivery(error.delivery())
      .with_connect_step(error.connect_step())
      .with_errno_name(error.errno_name());
}

}  // namespace bellhop
