#pragma once

#include "machine/network_config.hpp"
#include "startup/invocation.hpp"

#include <bellhop/address.hpp>
#include <bellhop/listener.hpp>
#include <bellhop/server_options.hpp>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace bellhop::agent {

inline constexpr std::string_view program_name = "bellhop-agent";

/// The agent's settings, from its command line and its config file.
struct Options {
  std::vector<Address> listen;
  ListenOptions access;
  std::map<std::string, bool> groups;  ///< Each, and whether it is on.
  std::string root;
  std::map<std::string, std::string> env;
  std::optional<std::string> user;
  std::optional<std::string> workdir;
  Words run;
  bool stop_with_main = false;
  std::size_t max_jobs = 0;
  std::size_t job_buffer_mib = 0;
  std::optional<std::string> cgroup;  ///< A path, or "none".
  std::optional<std::uint64_t> commands_memory_bytes;
  std::optional<std::uint64_t> commands_pids;
  std::optional<std::string> overlay;  ///< "tmpfs", or what names a device.
  machine::NetworkConfig network;
  LogLevel log_level = LogLevel::info;
  ServerOptions server;
  std::shared_ptr<MemoryBudget> memory_budget;  ///< The server has it too.
  Words stray_words;            ///< What the kernel handed to init, and is no option.
  std::optional<Bytes> config;  ///< The text of the config file.
};

/// Reads the command line and the file that it names. Gives nothing if it has answered `--help` or
/// `--version`. Whatever it throws is a usage error.
///
/// After an update the file is not read again, so that nothing changes but the binary.
std::optional<Options> parse_options(const Invocation& invocation);

/// The value of `--overlay`, which a boot needs before the files that other options name are
/// mounted. If the config file exists already, this reads it into `invocation`.
std::optional<std::string> peek_at_overlay(Invocation& invocation);

}  // namespace bellhop::agent
