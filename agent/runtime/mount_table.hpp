#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace bellhop::agent {

/// One line of /proc/self/mountinfo.
struct Mount {
  enum class Kind : std::uint8_t {
    local,
    pseudo,      ///< The kernel's own, with no files that anybody stored.
    host_share,  ///< A directory of the VM's host.
    network,
    user_space,  ///< Served by some process, which may never answer.
  };

  std::uint64_t id = 0;
  std::string point;
  std::string type;
  bool is_writable = false;

  Kind kind() const;
};

/// From the text of /proc/self/mountinfo. Asking a file system itself what it is would wait for its
/// server.
std::vector<Mount> parse_mounts(std::string_view mountinfo);

}  // namespace bellhop::agent
