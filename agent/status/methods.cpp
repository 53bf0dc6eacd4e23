#include "status/methods.hpp"

#include "exec/process/launcher.hpp"
#include "machine/freezer.hpp"
#include "methods/status.hpp"
#include "os/vsock.hpp"
#include "runtime/procfs.hpp"
#include "runtime/warnings.hpp"
#include "status/disk_status.hpp"

#include <bellhop/limits.hpp>

#include <unistd.h>

#include <sstream>

namespace bellhop::agent::status {
namespace {

MachineReport machine_report(const Sources& sources, const DiskFacts& disk) {
  MachineReport machine;
  machine.frozen = sources.freezer.is_frozen();
  machine.warnings = sources.warnings.all();
  if (const auto kib = figure_in(read_proc_file("/proc/meminfo"), "MemAvailable:")) {
    machine.memory_available_bytes = *kib * 1024;
  }
  machine.disk_free_bytes = disk.free_bytes;
  machine.oom_kills = machine_oom_kills();
  std::vector<double> load(3);
  if (std::istringstream(read_proc_file("/proc/loadavg")) >> load[0] >> load[1] >> load[2]) {
    machine.load = std::move(load);
  }
  return machine;
}

Transports transports() {
  Transports all{{"unix"}, {Address::refused_schemes.begin(), Address::refused_schemes.end()}};
  (vsock::is_built() ? all.enabled : all.refused).emplace_back("vsock");
  return all;
}

VersionReport version_report(const Sources& sources, const DiskFacts& disk, const Call& call) {
  std::vector<ListenerReport> listeners;
  for (ListenerInfo& info : sources.server.listeners()) {
    listeners.push_back({std::move(info), sources.listener_is_auto_selected});
  }
  const ServerInfo& server = call.server();
  return {
      .name = server.name,
      .version = server.version,
      .protocol = limits::protocol_version,
      .pid = ::getpid(),
      .exe_path = disk.exe_path.value_or(read_proc_link("/proc/self/exe")),
      .methods = server.methods,
      .limits = server.limits,
      .client = call.peer(),
      .transports = transports(),
      .kill_scope = sources.launcher.kill_scope(),
      .build_fingerprint = disk.fingerprint,
      .build_identity_status = disk.identity,
      .listeners = std::move(listeners),
      .instance = server.instance,
  };
}

asio::awaitable<VersionReport> version(const Sources& sources, const Call& call) {
  const DiskFacts disk = co_await sources.disk.ask();
  co_return version_report(sources, disk, call);
}

asio::awaitable<StatusReport> status(const Sources& sources, Time started, const Call& call) {
  const DiskFacts disk = co_await sources.disk.ask();
  const auto uptime = std::chrono::duration_cast<Duration>(Clock::now() - started);
  StatusReport report{
      version_report(sources, disk, call),
      static_cast<std::uint64_t>(uptime.count()),
      boot_id(),
      AgentCounters{call.counters(), sources.launcher.running()},
      machine_report(sources, disk),
  };
  co_return report;
}

}  // namespace

void add_methods(Registry& registry, const Sources& sources) {
  registry.add(methods::version, [sources](Call& call) { return version(sources, call); });
  registry.add(methods::status, [sources, started = Clock::now()](Call& call) {
    return status(sources, started, call);
  });
}

}  // namespace bellhop::agent::status
