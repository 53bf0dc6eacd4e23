#pragma once

#include "library/sandbox/host/files.hpp"
#include "library/sandbox/vmm/monitor_protocol.hpp"

namespace bellhop::sandbox {

/// The Firecracker of this host, with its jailer where that is installed and this process may use
/// it.
class Firecracker {
 public:
  /// From `BELLHOP_FIRECRACKER` or PATH. It throws if there is none, or no KVM for it.
  Firecracker();

  /// The user whom the VMM of the sandbox in `directory` runs as, if it is jailed.
  std::optional<uid_t> jail_user(const Path& directory) const;

  /// Makes `layout::vm` in a sandbox's directory.
  void make_vm_directory(const Path& directory) const;

  MonitorSpec command(const Path& directory) const;

 private:
  Path program_;
  std::optional<Path> jailer_;
};

}  // namespace bellhop::sandbox
