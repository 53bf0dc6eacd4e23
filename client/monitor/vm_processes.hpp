#pragma once

#include "library/sandbox/vmm/monitor_protocol.hpp"
#include "monitor/console_log.hpp"

#include <bellhop/namespaces.hpp>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/signal_set.hpp>

#include <functional>

namespace bellhop::monitor {

/// The VMM and its device, which are the monitor's only children, and their console. A child's pid
/// is forgotten when it is reaped, so no other process is ever signalled.
class VmProcesses {
 public:
  /// `on_end` is called once, when they have ended by themselves, with the reason.
  VmProcesses(const asio::any_io_executor& executor, sandbox::MonitorSpec spec,
              std::function<void(const std::string& reason)> on_end);
  VmProcesses(const VmProcesses&) = delete;
  VmProcesses& operator=(const VmProcesses&) = delete;
  ~VmProcesses() { kill(); }

  asio::awaitable<void> start();

  /// Returns once they are gone.
  void kill();

 private:
  pid_t spawn(const std::vector<Bytes>& words, int output) const;
  void watch_children();
  void end(std::string_view reason);
  void watch_console();
  void drain_console();
  std::optional<std::string> reap();

  sandbox::MonitorSpec spec_;
  std::function<void(const std::string&)> on_end_;
  asio::signal_set exits_;
  asio::posix::stream_descriptor console_;
  Fd console_input_;
  ConsoleLog log_;
  pid_t vmm_ = 0;
  pid_t device_ = 0;
  bool has_ended_ = false;
};

}  // namespace bellhop::monitor
