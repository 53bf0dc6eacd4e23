#pragma once

#include <string_view>

/// How a VM ends. Only a machine's PID 1 may call the two that end it.
namespace bellhop::agent::machine {

/// Whether the kernel's command line has `reboot=k`, as under Firecracker. There, only a reboot
/// ends the VMM's process; other VMMs would boot the guest again.
bool ends_by_reboot();

/// Kills every other process, syncs, and ends the VM. A stuck disk or console only delays that.
/// `reason`, unless it is empty, goes to the console.
[[noreturn]] void end_vm(std::string_view reason = {});

/// The kernel panics if init dies, and under most VMMs then hangs. So from now on a crash ends the
/// VM too.
void end_vm_on_crash();

}  // namespace bellhop::agent::machine
