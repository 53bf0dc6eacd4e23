#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Loads kernel modules from /lib/modules/RELEASE or /usr/lib/modules/RELEASE, of the root or of
/// the initramfs that was left. A module that is in none of those is taken to be built in.

namespace bellhop::agent::boot {

/// The files to load for a module, its own last, from the text of a `modules.dep`. Empty if that
/// does not list it.
std::vector<std::string> module_files(std::string_view modules_dep, std::string_view name);

/// Loads a module and those that it depends on, unless they are loaded. Throws if one fails.
void load_module(std::string_view name);

/// Loads what a file system of this type needs.
void load_file_system_modules(std::string_view type);

/// Loads the drivers of the machine's virtio devices, but for vsock. It goes on after each failure,
/// and gives the messages.
std::vector<std::string> load_drivers();

/// Call it last, since from then on each dial of a waiting host takes time from the boot.
void load_vsock_driver();

}  // namespace bellhop::agent::boot
