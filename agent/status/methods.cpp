#include "status/methods.hpp"

#include "runtime/proc.hpp"
#include "support/time.hpp"
#include "transport/schemes.hpp"
#include "wire/limits.hpp"

#include <bellhop/methods/status.hpp>

#include <unistd.h>

#include <climits>

namespace bellhop::agent::status {
namespace {

std::string own_path() {
  std::string path(PATH_MAX, '\0');
  const ssize_t size = ::readlink("/proc/self/exe", path.data(), path.size());
  path.resize(size < 0 ? 0 : static_cast<std::size_t>(size));
  return path;
}

VersionReport version_report(Call& call) {
  const ServerInfo& server = call.server();
  return {
      .name = server.name,
      .version = server.version,
      .protocol = wire::protocol_version,
      .pid = ::getpid(),
      .exe_path = own_path(),
      .methods = server.methods,
      .limits = server.limits,
      .client = call.peer(),
      .transports = {{"unix", "vsock"},
                     {transport::refused_schemes.begin(), transport::refused_schemes.end()}},
      .kill_scope = "session",
  };
}

}  // namespace

void add_methods(Registry& registry, std::function<std::size_t()> count_jobs) {
  auto status_report = [started = Clock::now(), count_jobs = std::move(count_jobs)](Call& call) {
    const auto uptime = std::chrono::duration_cast<Duration>(Clock::now() - started);
    return StatusReport{
        version_report(call),
        static_cast<std::uint64_t>(uptime.count()),
        read_proc_file("/proc/sys/kernel/random/boot_id"),
        AgentCounters{call.counters(), count_jobs()},
    };
  };
  registry.add("version", version_report);
  registry.add("status", std::move(status_report), Traits().essential());
}

}  // namespace bellhop::agent::status
