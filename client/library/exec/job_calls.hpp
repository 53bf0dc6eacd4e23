#pragma once

#include <bellhop/client.hpp>
#include <bellhop/signal.hpp>

/// What `Agent`, `Process` and `Job` all do to a command by its name.
namespace bellhop {

asio::awaitable<void> send_signal(const Client& client, std::string job, const Signal& signal,
                                  CallOptions options);
asio::awaitable<void> send_size(const Client& client, std::string job, TerminalSize size,
                                CallOptions options);

}  // namespace bellhop
