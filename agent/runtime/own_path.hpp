#pragma once

#include <string>

namespace bellhop::agent {

/// Where the initramfs can be reached, once the agent has left it for the root file system.
inline constexpr const char* initramfs_path = "/run/initramfs";

/// The path of the binary that runs. Empty where /proc is not mounted. It can block.
std::string own_binary_path();

}  // namespace bellhop::agent
