#pragma once

#include "library/sandbox/host/files.hpp"
#include "library/sandbox/vmm/boot_settings.hpp"
#include "library/sandbox/vmm/monitor_protocol.hpp"

namespace bellhop::sandbox {

/// QEMU without KVM, and a vsock device for it that behaves as Firecracker's does.
class Emulator {
 public:
  /// Throws if this host lacks a part of it.
  Emulator();

  MonitorSpec command(const BootSettings& settings) const;

 private:
  Path qemu_;
  Path python_;
  Path device_;
};

}  // namespace bellhop::sandbox
