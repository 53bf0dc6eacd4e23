#pragma once

#include <bellhop/bytes.hpp>
#include <bellhop/peer.hpp>
#include <bellhop/server_info.hpp>

#include <boost/describe/class.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace bellhop {

struct Transports {
  std::vector<std::string> enabled;
  std::vector<std::string> refused;
};
BOOST_DESCRIBE_STRUCT(Transports, (), (enabled, refused))

/// The result of `version`.
struct VersionReport {
  std::string name;
  std::string version;
  int protocol = 0;
  std::int32_t pid = 0;
  Bytes exe_path;  ///< Empty where /proc is not mounted.
  std::vector<std::string> methods;
  json::object limits;
  Peer client;
  Transports transports;
  std::string kill_scope;
};
BOOST_DESCRIBE_STRUCT(VersionReport, (),
                      (name, version, protocol, pid, exe_path, methods, limits, client, transports,
                       kill_scope))

struct AgentCounters : ServerCounters {
  std::uint64_t jobs = 0;
};
BOOST_DESCRIBE_STRUCT(AgentCounters, (ServerCounters), (jobs))

/// The result of `status`.
struct StatusReport : VersionReport {
  std::uint64_t uptime_ms = 0;  ///< Of the agent.
  std::string boot_id;          ///< The kernel's; empty where /proc is not mounted.
  AgentCounters counters;
};
BOOST_DESCRIBE_STRUCT(StatusReport, (VersionReport), (uptime_ms, boot_id, counters))

}  // namespace bellhop
