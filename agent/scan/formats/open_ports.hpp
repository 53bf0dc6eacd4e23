#pragma once

#include "scan/audit/audit.hpp"

#include <string>
#include <vector>

namespace bellhop::agent::scan {

/// A TCP socket that listens, or a UDP one that takes datagrams from anybody.
struct OpenPort {
  std::string address;  ///< As "0.0.0.0:22/tcp".
  std::uint64_t inode = 0;

  /// As "sshd (pid 7)". Empty if it is the kernel's own, or if the agent may not see who has it.
  std::string process = {};

  auto operator<=>(const OpenPort&) const = default;
};

/// Those of the agent's network namespace that are not on loopback, sorted by address.
std::vector<OpenPort> open_ports(Audit& audit);

}  // namespace bellhop::agent::scan
