#pragma once

#include <bellhop/client.hpp>

namespace bellhop {

/// Throws `unsupported`, which says that `what` needs a newer agent, if `hello` lacks `feature`.
asio::awaitable<void> require_feature(Client client, std::string feature, std::string what,
                                      CallOptions options = CallOptions());

/// Awaits a call that has params of a newer release. An older agent refuses those only as unknown,
/// so this gives the real reason.
template <class T>
asio::awaitable<T> needing_feature(Client client, const char* feature, const char* what,
                                   asio::awaitable<T> call) {
  std::exception_ptr refusal;
  try {
    co_return co_await std::move(call);
  } catch (const Error& error) {
    if (error.errc() != Errc::invalid_params || error.delivery() != Delivery::answered) throw;
    refusal = std::current_exception();
  }
  co_await require_feature(client, feature, what);
  std::rethrow_exception(refusal);
}

}  // namespace bellhop
