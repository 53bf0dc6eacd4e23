#include "methods/forward.hpp"
#include "support/suspend.hpp"

#include <bellhop/agent.hpp>

namespace bellhop {

Tunnel::Tunnel() noexcept = default;

asio::awaitable<std::optional<std::string>> Tunnel::read() {
  while (std::optional<Chunk> chunk = co_await stream_.read()) {
    if (chunk->channel == "data") co_return std::move(chunk->bytes);
  }
  co_return std::nullopt;
}

asio::awaitable<void> Tunnel::write(std::string bytes) {
  return stream_.write("data", std::move(bytes));
}

asio::awaitable<void> Tunnel::wait() { return drop_result(stream_.wait()); }

asio::awaitable<Tunnel> Agent::forward(std::uint16_t port, CallOptions options) const {
  const methods::ForwardParams params{port, std::nullopt};
  return to_handle<Tunnel>(open("forward", params, std::move(options)));
}

asio::awaitable<Tunnel> Agent::forward(Bytes path, CallOptions options) const {
  const methods::ForwardParams params{std::nullopt, std::move(path)};
  return to_handle<Tunnel>(open("forward", params, std::move(options)));
}

}  // namespace bellhop
