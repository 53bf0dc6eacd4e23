#pragma once

#include <bellhop/address.hpp>
#include <bellhop/server_options.hpp>

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace bellhop::agent {

inline constexpr std::string_view program_name = "bellhop-agent";

struct Options {
  std::vector<Address> listen;  ///< Empty for the standard address.
  bool no_auth = false;
  std::string root;
  std::map<std::string, std::string> env;
  std::size_t max_jobs = 0;
  LogLevel log_level = LogLevel::info;
  ServerOptions server;
};

/// Gives nothing if it has answered `--help` or `--version`. Whatever it throws is a usage error.
std::optional<Options> parse_options(std::span<char*> arguments);

}  // namespace bellhop::agent
