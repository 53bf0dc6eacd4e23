#include "library/open_as.hpp"
#include "methods/forward.hpp"

#include <bellhop/agent.hpp>

namespace bellhop {

Tunnel::Tunnel() noexcept = default;

asio::awaitable<std::optional<std::string>> Tunnel::read() {
  if (taken_ < received_.size()) {
    co_return received_.substr(std::exchange(taken_, received_.size()));
  }
  while (std::optional<Chunk> chunk = co_await stream_.read()) {
    if (chunk->channel == "data") co_return std::move(chunk->bytes);
  }
  co_return std::nullopt;
}

boost::system::error_code Tunnel::to_error_code(const std::exception_ptr& error) {
  const Error failure = Error::from(error);
  if (failure.errc() == Errc::cancelled) return asio::error::operation_aborted;
  return failure.code();
}

asio::awaitable<Tunnel> Agent::forward(std::uint16_t port, CallOptions options) const {
  const methods::ForwardParams params{port, std::nullopt};
  return open_as<Tunnel>(open(methods::forward, params, std::move(options)));
}

asio::awaitable<Tunnel> Agent::forward(Bytes path, CallOptions options) const {
  const methods::ForwardParams params{std::nullopt, std::move(path)};
  return open_as<Tunnel>(open(methods::forward, params, std::move(options)));
}

}  // namespace bellhop
