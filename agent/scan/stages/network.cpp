#include "scan/check.hpp"
#include "scan/formats/open_ports.hpp"
#include "scan/rights/access.hpp"

#include <fmt/format.h>

#include <array>

namespace bellhop::agent::scan {
namespace {

void listener(Audit& audit) {
  for (const OpenPort& port : open_ports(audit)) {
    const std::string who = port.process.empty() ? "The kernel or an unseen process"
                                                 : "The process " + audit.mention(port.process);
    audit.add_finding(Severity::medium, port.address, who + " listens beyond loopback.");
  }
}

void control_socket(Audit& audit) {
  std::vector<std::string> patterns;
  for (const char* directory : {"/run/", "/var/run/"}) {
    for (const char* name : {"docker.sock", "docker/containerd/containerd.sock",
                             "containerd/containerd.sock", "k3s/containerd/containerd.sock",
                             "crio/crio.sock", "podman/podman.sock", "libvirt/*-sock"}) {
      patterns.push_back(std::string(directory) + name);
    }
  }
  for (const auto& [path, status] : distinct_files(audit, patterns)) {
    const auto socket = S_ISSOCK(status.st_mode) ? locate(audit, path) : std::nullopt;
    if (const auto who = socket ? who_else_may(audit, Right::write, *socket, path) : std::nullopt) {
      audit.add_finding(Severity::high, path,
                        *who + " can use this control socket, which is as good as root.");
    }
  }
}

constexpr auto network_table = std::to_array<Check>({
    {"network.listener", listener,
     "Stop it, or bind it to loopback and reach it with bellhop forward."},
    {"network.control_socket", control_socket,
     "Give it to root with mode 0600, or empty its group."},
});

}  // namespace

std::span<const Check> network_checks() { return network_table; }

}  // namespace bellhop::agent::scan
