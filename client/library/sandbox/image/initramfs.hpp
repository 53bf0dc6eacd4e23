#pragma once

#include "library/sandbox/image/command_defaults.hpp"
#include "library/sandbox/image/modules.hpp"

/// The agent boots from an initramfs, so the user's image needs no change and no modules.
namespace bellhop::sandbox {

inline constexpr const char* agent_config_path = "/agent.conf";

/// The bytes of an agent. It throws unless that is a whole, static program for this machine.
std::string read_static_agent(const Path& path);

/// The agent's config file. It throws for a value that such a file cannot hold.
std::string make_agent_config(const CommandDefaults& defaults);

std::string make_initramfs(std::string_view agent, std::string_view config,
                           const std::string& kernel_release, const std::vector<Module>& modules);

}  // namespace bellhop::sandbox
