#pragma once

#include <bellhop/bytes.hpp>
#include <bellhop/peer.hpp>
#include <bellhop/server_info.hpp>

#include <boost/describe/class.hpp>
#include <boost/describe/enum.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bellhop {

/// The kinds of address that the agent takes, and those that it refuses.
struct Transports {
  std::vector<std::string> enabled;
  std::vector<std::string> refused;
};
BOOST_DESCRIBE_STRUCT(Transports, (), (enabled, refused))

/// How the running binary compares with the manifest that its build wrote.
enum class BuildIdentity : std::uint8_t {
  verified,
  not_found,
  metadata_unreadable,
  metadata_invalid,
  fingerprint_mismatch,
  fingerprint_unavailable,
  other,  ///< One that a later agent knows.
};
BOOST_DESCRIBE_ENUM(BuildIdentity, verified, not_found, metadata_unreadable, metadata_invalid,
                    fingerprint_mismatch, fingerprint_unavailable, other)

/// One of the agent's listeners.
struct ListenerReport : ListenerInfo {
  bool auto_selected = false;  ///< The standard address, since no other was given.
};
BOOST_DESCRIBE_STRUCT(ListenerReport, (ListenerInfo), (auto_selected))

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
  std::optional<std::string> build_fingerprint = {};  ///< The binary's SHA-256, in hex.
  std::optional<BuildIdentity> build_identity_status = {};
  std::optional<std::vector<ListenerReport>> listeners = {};
  std::optional<std::string> instance = {};  ///< As `machine.restored` set it.
};
BOOST_DESCRIBE_STRUCT(VersionReport, (),
                      (name, version, protocol, pid, exe_path, methods, limits, client, transports,
                       kill_scope, build_fingerprint, build_identity_status, listeners, instance))

/// The server's counters, and the number of running commands.
struct AgentCounters : ServerCounters {
  std::uint64_t jobs = 0;
};
BOOST_DESCRIBE_STRUCT(AgentCounters, (ServerCounters), (jobs))

/// A figure that the agent cannot read, as where /proc is not mounted, is empty.
struct MachineReport {
  std::optional<std::uint64_t> memory_available_bytes;
  std::optional<std::uint64_t> disk_free_bytes;  ///< For a user other than root, at `--root`.
  std::optional<std::vector<double>> load;       ///< Over 1, 5 and 15 minutes.
  std::optional<std::uint64_t> oom_kills;        ///< Since the boot.
  std::optional<bool> frozen = {};               ///< By `Agent::freeze`.

  /// The steps of the boot, or of a restore, that failed without stopping it.
  std::optional<std::vector<Bytes>> warnings = {};
};
BOOST_DESCRIBE_STRUCT(MachineReport, (),
                      (memory_available_bytes, disk_free_bytes, load, oom_kills, frozen, warnings))

/// The result of `status`.
struct StatusReport : VersionReport {
  std::uint64_t uptime_ms = 0;  ///< Of the agent.
  std::string boot_id;          ///< The kernel's; empty where /proc is not mounted.
  AgentCounters counters;
  std::optional<MachineReport> machine = {};
};
BOOST_DESCRIBE_STRUCT(StatusReport, (VersionReport), (uptime_ms, boot_id, counters, machine))

}  // namespace bellhop
