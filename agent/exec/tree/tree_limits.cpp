#include "exec/tree/tree_limits.hpp"

#include "runtime/params.hpp"

#include <bellhop/error.hpp>

#include <fmt/format.h>

#include <cmath>

namespace bellhop::agent::exec {
namespace {

/// Less would not let a program start.
constexpr std::uint64_t min_memory_bytes = 1 << 20;

/// The kernel's PID_MAX_LIMIT.
constexpr std::uint64_t max_pids = 4 << 20;

/// The kernel's default period, of which its least quota is a hundredth.
constexpr int cpu_period_us = 100'000;
constexpr double min_cpus = 0.01;
constexpr double max_cpus = 65536;

}  // namespace

std::vector<CgroupSetting> cgroup_settings_for(const methods::ExecParams& command) {
  std::vector<CgroupSetting> settings;
  if (const auto bytes = command.memory_bytes) {
    if (*bytes < min_memory_bytes) reject_param("memory_bytes", "must be 1 MiB or more");
    settings.push_back({"memory_bytes", "memory", "memory.max", std::to_string(*bytes)});
    // Or the command would go on in swap. A kernel without swap has no such file.
    settings.push_back({"memory_bytes", "memory", "memory.swap.max", "0", true});
    // The OOM killer then ends the whole tree, and not only its largest process.
    settings.push_back({"memory_bytes", "memory", "memory.oom.group", "1"});
  }
  if (const auto count = command.pids) {
    if (*count == 0 || *count > max_pids) {
      reject_param("pids", fmt::format("must be from 1 to {}", max_pids));
    }
    settings.push_back({"pids", "pids", "pids.max", std::to_string(*count)});
  }
  if (const auto cpus = command.cpus) {
    if (*cpus < min_cpus || *cpus > max_cpus) reject_param("cpus", "must be from 0.01 to 65536");
    const std::int64_t quota = std::llround(*cpus * cpu_period_us);
    settings.push_back({"cpus", "cpu", "cpu.max", fmt::format("{} {}", quota, cpu_period_us)});
  }
  return settings;
}

void refuse_limit(const CgroupSetting& setting, std::string_view reason) {
  throw Error(Errc::unsupported,
              fmt::format("the limit `{}` cannot be enforced, so the command was not run: {}",
                          setting.param, reason))
      .with_field(setting.param);
}

}  // namespace bellhop::agent::exec
