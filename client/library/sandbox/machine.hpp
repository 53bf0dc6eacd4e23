#pragma once

#include "library/sandbox/state/layout.hpp"
#include "library/sandbox/vmm/emulator.hpp"
#include "library/sandbox/vmm/firecracker.hpp"
#include "library/sandbox/vmm/firecracker_api.hpp"
#include "library/sandbox/vmm/monitor_link.hpp"

#include <bellhop/sandbox.hpp>

#include <variant>

namespace bellhop::sandbox {

/// What a VM is to be.
struct MachinePlan {
  TemplateInfo from;
  std::optional<detail::NetworkValues> network = {};

  /// The guest writes to the image itself, and has no disk of its own.
  bool is_for_set_up = false;

  /// The one key that its agent is to admit.
  PrivateKey key = PrivateKey::generate();
};

/// Throws unless this host has that VMM, and that tap device.
void check_host(Vmm vmm, const std::optional<detail::NetworkValues>& network);

/// Connects to the agent of the sandbox in `directory`, so that an error tells why the VM ended.
Agent make_agent(const asio::any_io_executor& executor, const Path& directory,
                 ConnectOptions options);

/// One VM, from its empty directory until it is published as a sandbox. Until then it is not
/// listed, and dropping this removes it.
class Machine {
 public:
  // These steps can block.
  Machine(Path home, MachinePlan plan);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine();

  // One of these two comes next. `from` is a build, or the directory of another VMM.
  void prepare_boot(const Path& from) const;

  /// The agent in the snapshot admits `key`.
  void prepare_restore(const Path& from, layout::Snapshot files, PrivateKey key);

  /// Starts Firecracker with no guest, and checks its version. It may come before those two.
  asio::awaitable<void> start_firecracker();

  /// Starts the VMM if need be, and returns once the guest has its own time, entropy, name, key and
  /// network.
  asio::awaitable<void> start();

  /// Awaits `steps`. If they fail, the VM is removed, and if it had stopped, the error says why.
  asio::awaitable<void> supervise(asio::awaitable<void> steps);

  /// Ends the guest in order, so that its disks are whole.
  asio::awaitable<void> shut_down();

  /// Pauses the VM for good, and moves its snapshot and its disk to `directory`.
  asio::awaitable<void> save(Path directory, layout::Snapshot files);

  asio::awaitable<void> remove();

  /// Lists it, and hands it over.
  Sandbox publish(Duration ttl);

  const Agent& agent() const { return agent_; }
  const std::optional<std::string>& vmm_version() const { return plan_.from.vmm_version; }

 private:
  Path vm_file(const char* name) const { return directory_ / layout::vm / name; }
  std::optional<uid_t> jail_user() const;
  std::optional<std::string> tap() const;
  BootSettings boot_settings() const;
  Clone identity() const;
  void take_files(const Path& from, const char* disk) const;
  asio::awaitable<void> start_monitor();
  asio::awaitable<void> reach_agent();
  asio::awaitable<void> wait_for_end(Duration limit) const;
  asio::awaitable<void> explain_and_remove(std::exception_ptr& failure);

  Path home_;
  MachinePlan plan_;
  std::variant<Firecracker, Emulator> vmm_;
  std::optional<LockedDirectory> lock_;  // Until the monitor has it.
  Path directory_;
  std::optional<PrivateKey> snapshot_key_;
  std::unique_ptr<MonitorLink> monitor_;
  std::optional<FirecrackerApi> api_;
  Agent agent_;
};

}  // namespace bellhop::sandbox
