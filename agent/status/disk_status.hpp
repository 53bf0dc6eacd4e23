#pragma once

#include "os/workers.hpp"

#include <bellhop/methods/status.hpp>

#include <boost/asio/steady_timer.hpp>

namespace bellhop::agent::status {

/// The parts of the report that a file system has to answer for.
struct DiskFacts {
  std::optional<std::string> fingerprint;
  BuildIdentity identity = BuildIdentity::fingerprint_unavailable;
  std::optional<std::uint64_t> free_bytes;
  std::optional<std::string> exe_path;
};

/// Gathers `DiskFacts` on a thread, and only when asked, so that hashing the binary delays no ping.
///
/// `status` is exempt from every limit, and must answer even if the disk is stuck. So concurrent
/// calls share one reading, only a few may wait for it, and none waits long.
class DiskStatus {
 public:
  /// `root` is where free space is measured.
  DiskStatus(const asio::any_io_executor& executor, std::string root);

  asio::awaitable<DiskFacts> ask();

  /// Whether its thread is at work. Until that ends, this object and its event loop must not be
  /// destroyed.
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
