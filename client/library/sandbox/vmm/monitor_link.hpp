#pragma once

#include "library/sandbox/host/local_socket.hpp"
#include "library/sandbox/state/locked_directory.hpp"
#include "library/sandbox/vmm/monitor_protocol.hpp"

/// The launcher's side of `bellhop-monitor`.
namespace bellhop::sandbox {

/// The creator's connection to a sandbox's monitor. Dropping it removes the sandbox.
class MonitorLink {
 public:
  /// Starts the monitor, which starts the VMM. It can block.
  MonitorLink(const LockedDirectory& directory, const MonitorSpec& spec);
  MonitorLink(const MonitorLink&) = delete;
  MonitorLink& operator=(const MonitorLink&) = delete;
  ~MonitorLink();

  /// A socket that reaches its end when the VM has ended.
  Socket watch(const asio::any_io_executor& executor) const;

  void start_ttl(Duration ttl) const;

  /// After this, dropping it leaves the sandbox running.
  void detach();

 private:
  Path directory_;
  Fd socket_;
  bool is_detached_ = false;
};

/// Ends a sandbox's processes, and removes its files. Gives false if it had none.
asio::awaitable<bool> remove_sandbox(Path directory);

/// The sole right to pause or freeze a sandbox for a fork. However its holder ends, the monitor
/// then resumes the VM.
class ForkLease {
 public:
  /// Waits for any other fork of that sandbox.
  static asio::awaitable<ForkLease> take(Path directory);

  ForkLease(ForkLease&&) = default;
  ForkLease& operator=(ForkLease&&) = delete;
  ~ForkLease();

  /// Returns once the VM runs again. It throws if the lease had already ended.
  asio::awaitable<void> release();

 private:
  explicit ForkLease(Socket socket) : socket_(std::move(socket)) {}

  Socket socket_;
};

}  // namespace bellhop::sandbox
