#pragma once

#include <bellhop/namespaces.hpp>

#include <boost/asio/awaitable.hpp>

#include <functional>
#include <stop_token>

namespace bellhop::sandbox {

using BlockingWork = std::function<void(const std::stop_token& stop)>;

/// Runs `work` on a thread of its own, so that the caller's loop does not wait for a disk or a
/// program. A cancellation sets `stop`, and still waits for `work`, which may therefore use the
/// caller's variables.
asio::awaitable<void> run_blocking(BlockingWork work);

}  // namespace bellhop::sandbox
