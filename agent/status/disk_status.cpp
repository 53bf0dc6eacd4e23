#include "status/disk_status.hpp"

#include "runtime/own_path.hpp"
#include "status/build_identity.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>

#include <sys/statvfs.h>

namespace bellhop::agent::status {
namespace {

constexpr std::chrono::seconds max_round(5);
constexpr long max_waiting = 1024;

DiskFacts gather(const std::optional<std::string>& known_fingerprint, const std::string& root) {
  DiskFacts facts;
  facts.fingerprint = known_fingerprint ? known_fingerprint : hash_own_binary();
  facts.exe_path = own_binary_path();
  if (facts.fingerprint) {
    facts.identity = check_manifest(*facts.exe_path, *facts.fingerprint);
  }
  if (struct statvfs disk{}; ::statvfs(root.c_str(), &disk) == 0) {
    facts.free_bytes = std::uint64_t{disk.f_bavail} * disk.f_frsize;
  }
  return facts;
}

/// What still holds when a round has failed, or is stuck.
DiskFacts without_disk(const DiskFacts& facts) {
  if (!facts.fingerprint) return {};
  return {facts.fingerprint, BuildIdentity::metadata_unreadable, std::nullopt, facts.exe_path};
}

}  // namespace

DiskStatus::DiskStatus(const asio::any_io_executor& executor, std::string root)
    : root_(std::move(root)), wait_timer_(executor) {}

asio::awaitable<DiskFacts> DiskStatus::ask() {
  if (!std::exchange(busy_, true)) {
    wait_timer_.expires_after(max_round);
    asio::co_spawn(wait_timer_.get_executor(), refresh(), [this](const std::exception_ptr& error) {
      if (error) latest_ = without_disk(latest_);
      busy_ = false;
      wait_timer_.cancel();
    });
  }
  if (waiters_.use_count() > max_waiting) co_return latest_;

  const auto place = waiters_;
  const auto [interrupted] = co_await wait_timer_.async_wait(asio::as_tuple(asio::use_awaitable));
  if (!interrupted && busy_) latest_ = without_disk(latest_);
  co_return latest_;
}

asio::awaitable<void> DiskStatus::refresh() {
  auto gathering =
      worker_.run([known = latest_.fingerprint, this] { return gather(known, root_); });
  latest_ = co_await std::move(gathering);
}

}  // namespace bellhop::agent::status
