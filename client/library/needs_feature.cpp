#include "library/needs_feature.hpp"

#include <bellhop/server_info.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace bellhop {

asio::awaitable<void> require_feature(Client client, std::string feature, std::string what,
                                      CallOptions options) {
  const ServerInfo agent = co_await client.call<ServerInfo>("hello", std::move(options));
  if (std::ranges::count(agent.features, feature) > 0) co_return;
  throw Error(Errc::unsupported,
              fmt::format("{} needs a newer agent than this one; update it", what))
      .with_delivery(Delivery::answered);
}

}  // namespace bellhop
