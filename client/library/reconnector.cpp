#include "library/reconnector.hpp"

#include <fmt/format.h>

namespace bellhop {

asio::awaitable<void> Reconnector::reconnect(ReconnectPolicy& policy, const Error& loss) const try {
  co_await policy.connect(client_, deadline_.next_call());
} catch (const Error& error) {
  if (error.errc() != Errc::unreachable || loss.errc() != Errc::disconnected) throw;
  throw Error(Errc::disconnected, fmt::format("{}, and then: {}", loss.message(), error.message()))
      .with_delivery(Delivery::unknown);
}

}  // namespace bellhop
