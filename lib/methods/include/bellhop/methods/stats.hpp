#pragma once

#include <bellhop/bytes.hpp>

#include <boost/describe/class.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// The result of `stats`. Counts of time, bytes and events run from the boot, so a rate is the
// difference between two reports.

namespace bellhop {

/// Times are summed over all processors.
struct CpuStats {
  std::uint64_t count = 0;
  std::uint64_t user_ms = 0;
  std::uint64_t system_ms = 0;  ///< Interrupts too.
  std::uint64_t idle_ms = 0;
  std::uint64_t iowait_ms = 0;
  std::uint64_t steal_ms = 0;  ///< For which the host ran something else.
  double load1 = 0;
  double load5 = 0;
  double load15 = 0;
};
BOOST_DESCRIBE_STRUCT(CpuStats, (),
                      (count, user_ms, system_ms, idle_ms, iowait_ms, steal_ms, load1, load5,
                       load15))

struct MemoryStats {
  std::uint64_t total_bytes = 0;
  std::uint64_t available_bytes = 0;
  std::uint64_t cached_bytes = 0;  ///< Files in memory, those of a tmpfs too.
  std::uint64_t swap_total_bytes = 0;
  std::uint64_t swap_free_bytes = 0;
  std::uint64_t oom_kills = 0;
};
BOOST_DESCRIBE_STRUCT(MemoryStats, (),
                      (total_bytes, available_bytes, cached_bytes, swap_total_bytes,
                       swap_free_bytes, oom_kills))

/// How long tasks have had to wait for a resource. `some` counts while any task waits, and `full`
/// while all do that are not idle.
struct PressureStats {
  std::string resource;  ///< "cpu", "memory" or "io".
  std::uint64_t some_ms = 0;
  std::uint64_t full_ms = 0;
  double some_percent = 0;  ///< Over the last 10 s.
  double full_percent = 0;
};
BOOST_DESCRIBE_STRUCT(PressureStats, (), (resource, some_ms, full_ms, some_percent, full_percent))

/// The space of a local file system.
struct FileSystemStats {
  Bytes path;
  std::string type;
  std::uint64_t total_bytes = 0;
  std::uint64_t used_bytes = 0;
  std::uint64_t available_bytes = 0;  ///< To a user other than root.
  std::uint64_t total_inodes = 0;
  std::uint64_t free_inodes = 0;
};
BOOST_DESCRIBE_STRUCT(FileSystemStats, (),
                      (path, type, total_bytes, used_bytes, available_bytes, total_inodes,
                       free_inodes))

/// The traffic of a whole block device.
struct DiskStats {
  Bytes name;
  std::uint64_t reads = 0;
  std::uint64_t read_bytes = 0;
  std::uint64_t writes = 0;
  std::uint64_t written_bytes = 0;
  std::uint64_t busy_ms = 0;
};
BOOST_DESCRIBE_STRUCT(DiskStats, (), (name, reads, read_bytes, writes, written_bytes, busy_ms))

/// The traffic of a network interface. Errors include dropped packets.
struct NetworkStats {
  Bytes name;
  std::uint64_t received_bytes = 0;
  std::uint64_t received_packets = 0;
  std::uint64_t receive_errors = 0;
  std::uint64_t sent_bytes = 0;
  std::uint64_t sent_packets = 0;
  std::uint64_t send_errors = 0;
};
BOOST_DESCRIBE_STRUCT(NetworkStats, (),
                      (name, received_bytes, received_packets, receive_errors, sent_bytes,
                       sent_packets, send_errors))

/// What a command uses, with all that it has started.
struct CommandUsage {
  std::uint64_t cpu_ms = 0;
  std::uint64_t memory_bytes = 0;
  std::uint64_t pids = 0;  ///< Processes and threads.
};
BOOST_DESCRIBE_STRUCT(CommandUsage, (), (cpu_ms, memory_bytes, pids))

struct CommandStats : CommandUsage {
  std::string job;
  std::int32_t pid = 0;
  Bytes title;           ///< The start of its command line, for a person.
  bool running = false;  ///< False if only its background processes are left.
};
BOOST_DESCRIBE_STRUCT(CommandStats, (CommandUsage), (job, pid, title, running))

struct StatsReport {
  std::uint64_t uptime_ms = 0;  ///< Of the machine.
  CpuStats cpu;
  MemoryStats memory;
  std::vector<PressureStats> pressure;  ///< Empty if the kernel does not measure it.
  std::vector<FileSystemStats> file_systems;
  std::vector<DiskStats> disks;
  std::vector<NetworkStats> network;
  std::vector<CommandStats> commands;
};
BOOST_DESCRIBE_STRUCT(StatsReport, (),
                      (uptime_ms, cpu, memory, pressure, file_systems, disks, network, commands))

}  // namespace bellhop
