#pragma once

#include "runtime/workers.hpp"

#include <bellhop/methods/status.hpp>

#include <boost/asio/steady_timer.hpp>

namespace bellhop::agent::status {

/// The parts of the report that a file system has to answer for.
struct DiskFacts {
  std::optional<std::string> fingerprint;
  BuildIdentity identity = BuildIdentity::fingerprint_unavailable;
  std::optional<std::uint64_t> free_bytes;
};

/// Gathers them on a thread, and only when asked, so that hashing the binary delays no ping.
///
/// `status` passes every limit and must answer on a sick machine. So concurrent calls share one
/// round, only so many wait for it, and none for long.
class DiskStatus {
 public:
  /// `root` is where free space is measured.
  DiskStatus(const asio::any_io_executor& executor, std::string root);

  asio::awaitable<DiskFacts> ask();

  /// While it is, the process must not destroy this or its event loop.
  bool is_busy() const { return busy_; }

 private:
  asio::awaitable<void> refresh();

  std::string root_;
  Workers worker_{"status", 1};
  asio::steady_timer wait_timer_;
  DiskFacts latest_;
  std::shared_ptr<Nothing> waiters_ = std::make_shared<Nothing>();  // Each holds a copy.
  bool busy_ = false;
};

}  // namespace bellhop::agent::status
